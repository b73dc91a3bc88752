# Each runtime: the template in this folder that it is made from, and that template's arguments.
torch-distributed: {template: single-job, framework: torch}
jax-distributed: {template: single-job, framework: jax}
xgboost-distributed: {template: single-job, framework: xgboost}
flux-distributed: {template: single-job, framework: flux}
deepspeed-distributed: {template: mpi, framework: deepspeed}
mlx-distributed: {template: mpi, framework: mlx}
torch-distributed-with-cache: {template: data-cache}
torchtune-llama3.2-1b:
  template: torchtune
  model: hf://meta-llama/Llama-3.2-1B-Instruct
  config: llama3_2/1B_full
  tokenizer: [tokenizer.path=/workspace/model/original/tokenizer.model]
torchtune-llama3.2-3b:
  template: torchtune
  model: hf://meta-llama/Llama-3.2-3B-Instruct
  config: llama3_2/3B_full
  tokenizer: [tokenizer.path=/workspace/model/original/tokenizer.model]
torchtune-qwen2.5-1.5b:
  template: torchtune
  model: hf://Qwen/Qwen2.5-1.5B-Instruct
  config: qwen2_5/1.5B_full
  tokenizer: [tokenizer.path=/workspace/model/vocab.json, tokenizer.merges_file=/workspace/model/merges.txt]
