# Trains a tiny GPT-2 to count, on two nodes. transformers.Trainer reports its progress by itself.
# The runtime's image must have transformers 5.27 or later, and accelerate; if it doesn't, set trainer.image.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: transformers
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    command:
      - torchrun
      - --no-python
      - python
      - -c
      - |
        from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

        config = GPT2Config(vocab_size=64, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
        runs = [list(range(start, start + 16)) for start in range(48)]
        arguments = TrainingArguments(
            max_steps=60, logging_steps=10, learning_rate=0.01, save_strategy="no", use_cpu=True, disable_tqdm=True
        )
        rows = [{"input_ids": run, "labels": run} for run in runs]
        trainer = Trainer(GPT2LMHeadModel(config), arguments, train_dataset=rows)
        trainer.train()
