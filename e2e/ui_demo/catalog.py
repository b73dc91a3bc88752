"""The demo's jobs."""

from harness import build
from ui_demo.story import Fault, Model, Obstacle, Story

PRETRAIN = Model("pretrain.py", 10.9, 2.1, 120_000, 3e-4)
FINE_TUNE = Model("sft.py", 2.4, 0.72, 9_000, 2e-4, uses_transformers=True)
PREFERENCE = Model("dpo.py", 0.693, 0.31, 4_000, 5e-7, "reward_accuracy", uses_transformers=True)
CLASSIFIER = Model("train.py", 6.9, 0.9, 45_000, 1e-3, "accuracy")
DIFFUSION = Model("train_unet.py", 0.42, 0.11, 200_000, 1e-4)
SPEECH = Model("train_asr.py", 3.8, 0.24, 30_000, 1e-5, uses_transformers=True)

RECOVERS = {"on_failure": "restart"}
WATCHED = {"probe": "true", "stall_timeout": "20s"}
QUEUED = {"kueue.x-k8s.io/queue-name": "research"}
TRACKING = {"WANDB_PROJECT": "llama", "WANDB_API_KEY": "made-up-0123456789", "HF_TOKEN": "hf_madeUpForTheDemo"}
HUB_TOKEN = {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub-token", "key": "token"}}}
CORPUS = build.pod_patch(volumes=[{"name": "corpus", "nfs": {"server": "nas.example.com", "path": "/corpus"}}])


def trial(number: int, rate: str, batch: int, rank: int, fast_forward: float) -> Story:
    arguments = f"--model=Qwen/Qwen2.5-7B --lr={rate} --batch-size={batch} --lora-rank={rank}"
    labels, env = {"sweep": "qwen-lora"}, {"SEED": str(number)}
    name = f"qwen-lora-sweep-{number}"
    return Story("research", name, FINE_TUNE, arguments, gpus=2, labels=labels, env=env, fast_forward=fast_forward)


SWEEP = [
    trial(1, "2e-5", 32, 16, 1.2),
    trial(2, "1e-4", 32, 16, 1.2),
    trial(3, "2e-4", 64, 16, 1.2),
    trial(4, "1e-3", 64, 64, 1.2),
    trial(5, "3e-4", 128, 64, 0.8),
    trial(6, "3e-3", 16, 8, 0.7),
]

# fmt: off
RUNNING = [
    Story("research", "llama-8b-pretrain", PRETRAIN, "--config=configs/8b.yaml --lr=3e-4 --batch-size=1024",
          nodes=4, gpus=8, options=RECOVERS, env=TRACKING, fast_forward=0.42, hours=40),
    Story("research", "moe-router-ablation", PRETRAIN, "--experts=16 --top-k=2 --lr=6e-4",
          nodes=2, fast_forward=0.27, hours=11, spike=33),
    Story("research", "mistral-7b-sft", FINE_TUNE, "--model=mistralai/Mistral-7B-v0.3 --lr=2e-4 --epochs=3",
          nodes=2, options=RECOVERS, env=TRACKING, fast_forward=0.66, hours=3,
          faults=((24, Fault.EVICTION), (37, Fault.EXCEPTION))),
    Story("research", "gemma-dpo", PREFERENCE, "--beta=0.1 --lr=5e-7", fast_forward=0.88, hours=0.4),
    Story("vision", "vit-large-imagenet", CLASSIFIER, "--arch=vit_l_16 --lr=1e-3", nodes=2, fast_forward=0.58),
    Story("vision", "sdxl-product-shots", DIFFUSION, "--resolution=1024 --lr=1e-4", fast_forward=0.15, hours=19),
    Story("speech", "whisper-swahili", SPEECH, "--language=sw --lr=1e-5", fast_forward=0.73, hours=2),
]

IN_TROUBLE = [
    Story("research", "llama-70b-long-context", PRETRAIN, "--config=configs/70b.yaml --context=131072 --lr=1e-4",
          nodes=4, gpus=2, options=WATCHED, fast_forward=0.8, faults=((28, Fault.HANG),)),
    Story("research", "deepseek-distill", PRETRAIN, "--teacher=deepseek-v3 --lr=2e-4",
          nodes=2, gpus=8, runtime="torch-h200", options=RECOVERS, fast_forward=0.7,
          faults=((22, Fault.EVICTION), (41, Fault.GPU_FAULT))),
    Story("vision", "dit-xl-fp16", DIFFUSION, "--precision=fp16 --lr=8e-4", faults=((35, Fault.NAN),)),
]

WAITING = [
    Story("research", "llama-8b-anneal", PRETRAIN, "--lr=3e-5", nodes=4, labels=QUEUED, spec={"suspend": True}),
    Story("research", "reward-model-v2", PREFERENCE, "--lr=1e-6", labels=QUEUED, spec={"suspend": True}),
    Story("vision", "convnext-baseline", CLASSIFIER, "--arch=convnext_base --lr=4e-3", faults=((38, Fault.SUSPEND),)),
    Story("research", "llama-405b-eval", PRETRAIN, "--config=configs/405b.yaml", nodes=2, gpus=16),
    Story("vision", "sam-medical", CLASSIFIER, "--arch=sam_vit_h", obstacle=Obstacle.IMAGE,
          trainer={"image": "registry.example.com/vision/sam:v2.1-rc"}),
    Story("research", "phi-code-sft", FINE_TUNE, "--lr=1e-4", obstacle=Obstacle.SECRET, trainer={"env": [HUB_TOKEN]}),
    Story("speech", "tts-multispeaker", SPEECH, obstacle=Obstacle.VOLUME, spec={"runtimePatches": [CORPUS]}),
    Story("sandbox", "first-try-gpt2", PRETRAIN, "--lr=6e-4", gpus=8),
    Story("speech", "wav2vec-common-voice", SPEECH, runtime="torch-with-dataset",
          spec={"initializer": {"dataset": {"storageUri": "hf://example/common-voice"}}}),
]

ENDED = [
    Story("vision", "resnet50-imagenet", CLASSIFIER, "--arch=resnet50 --lr=1e-3", nodes=2, fast_forward=1.1),
    Story("speech", "whisper-yoruba", SPEECH, "--language=yo --lr=2e-5", nodes=2, gpus=2, options=RECOVERS,
          fast_forward=1.4, faults=((26, Fault.EVICTION),)),
    Story("research", "bert-support-tickets", FINE_TUNE, "--lr=5e-5", nodes=2, gpus=2, faults=((31, Fault.EXCEPTION),)),
    Story("research", "qwen-32b-full-sft", FINE_TUNE, "--batch-size=256", gpus=8, faults=((12, Fault.GPU_MEMORY),)),
    Story("vision", "clip-laion", CLASSIFIER, "--workers=64 --lr=5e-4", nodes=2, faults=((43, Fault.OOM_KILL),)),
    Story("vision", "yolo-warehouse", CLASSIFIER, "--learning-rate=0.01", gpus=1, faults=((0, Fault.BAD_FLAG),)),
    Story("speech", "conformer-high-lr", SPEECH, "--lr=5e-4", options={"on_nan": "fail"}, faults=((27, Fault.NAN),)),
    Story("research", "t5-summaries", FINE_TUNE, "--lr=3e-4", nodes=2, gpus=2,
          options=RECOVERS | {"max_restarts": "1"}, faults=((16, Fault.OOM_KILL), (29, Fault.GPU_MEMORY))),
]
# fmt: on

STORIES = [*ENDED, *WAITING, *SWEEP, *IN_TROUBLE, *RUNNING]
_BY_NAME = {(story.namespace, story.name): story for story in STORIES}


def story_of(namespace: str, name: str) -> Story:
    """A job that a user adds, by a rerun for one, trains well for a minute and completes."""
    return _BY_NAME.get((namespace, name)) or Story(namespace, name, FINE_TUNE, fast_forward=1)
