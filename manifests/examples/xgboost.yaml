# Trains one XGBoost model on two nodes. Each has the rows of one class, so neither could learn both alone.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: xgboost
spec:
  runtimeRef:
    name: xgboost-distributed
  trainer:
    numNodes: 2
    command:
      - python
      - -c
      - |
        import os
        import socket
        import time

        import numpy as np
        import xgboost as xgb

        host, port = os.environ["DMLC_TRACKER_URI"], int(os.environ["DMLC_TRACKER_PORT"])
        task = int(os.environ["DMLC_TASK_ID"])
        # A new pod's name resolves only after a moment, and XGBoost looks it up once.
        while True:
            try:
                address = socket.gethostbyname(host)
                break
            except socket.gaierror:
                time.sleep(1)
        if task == 0:
            tracker = xgb.RabitTracker(int(os.environ["DMLC_NUM_WORKER"]), address, port, sortby="task")
            tracker.start()

        settings = {"dmlc_tracker_uri": address, "dmlc_tracker_port": port, "dmlc_task_id": str(task), "dmlc_retry": 10}
        with xgb.collective.CommunicatorContext(**settings):
            rows = xgb.DMatrix(np.random.default_rng(task).normal(6 * task, 1, (500, 2)), np.full(500, task))
            model = xgb.train({"objective": "binary:logistic", "nthread": 1}, rows, num_boost_round=10)
        print(f"worker {task}: classes", model.inplace_predict(np.array([[0, 0], [6, 6]])).round().astype(int).tolist())
        if task == 0:
            tracker.wait_for()
