# A Prometheus rule file. It expects the scrape jobs to be named trainyard-controller and trainyard-gateway.
groups:
  - name: trainyard-controller
    rules:
      - alert: TrainyardControllerDown
        expr: absent(up{job="trainyard-controller"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No controller answers. New jobs are refused, and running ones train on.
      - alert: TrainyardNoLeader
        expr: max(leader_election_master_status{job="trainyard-controller"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No controller leads, so no job starts or stops. See who holds the Lease trainer.kubeflow.org.
      - alert: TrainyardJobSetMissing
        expr: max(trainyard_jobset_installed) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: JobSet is not installed, so no job starts.
      - alert: TrainyardReconcilesFailing
        expr: >-
          sum(rate(controller_runtime_reconcile_errors_total{job="trainyard-controller"}[10m]))
          / sum(rate(controller_runtime_reconcile_total{job="trainyard-controller"}[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of reconciles fail. The leader's log says why."
      - alert: TrainyardReconcileBacklog
        expr: max(workqueue_depth{job="trainyard-controller"}) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs wait for the controller. Raise controller.qps and controller.workers."
      - alert: TrainyardCertificateExpiring
        # The gauge is 0 until there is a certificate.
        expr: min by (job) (trainyard_certificate_expiry_timestamp_seconds > 0) - time() < 3 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.job }} has less than three days left, and was not renewed.

  - name: trainyard-gateway
    rules:
      - alert: TrainyardGatewayDown
        expr: absent(up{job="trainyard-gateway"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No gateway answers. Jobs train on, with no progress shown and no stall detected.
      - alert: TrainyardReportsFailing
        # Other refusals are the caller's doing, and anyone can cause them.
        expr: >-
          sum(rate(trainyard_gateway_requests_total{code=~"429|500"}[5m]))
          / sum(rate(trainyard_gateway_requests_total{code=~"200|429|500"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway can't take {{ $value | humanizePercentage }} of reports. Its log says why.
      - alert: TrainyardStatusWritesFailing
        expr: >-
          sum(rate(trainyard_gateway_writes_total{result="failed"}[5m]))
          / sum(rate(trainyard_gateway_writes_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of status writes fail. The gateway's log says why."
      - alert: TrainyardTokenReviewsFailing
        expr: >-
          sum(rate(trainyard_gateway_token_reviews_total{result="failed"}[5m]))
          / sum(rate(trainyard_gateway_token_reviews_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of TokenReviews fail, and reports wait for them."
      - alert: TrainyardJobsUnwritable
        # Replicas may hold reports of the same jobs, so a sum would count some twice.
        expr: max(trainyard_gateway_unwritable_jobs) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The reports of {{ $value }} jobs can't be written, so their stalls go unnoticed. The gateway's log says why."
      - alert: TrainyardStatusesStale
        expr: max(trainyard_gateway_oldest_held_report_age_seconds) > 600
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Progress is up to {{ $value | humanizeDuration }} old. Raise gateway.replicas or gateway.qps.
      - alert: TrainyardHistoryWritesFailing
        # Of the worst replica: one that fails tries seldom, so a healthy one's requests would outweigh it.
        expr: >-
          max(sum without (result) (rate(trainyard_gateway_history_writes_total{result=~"failed|not_served"}[10m]))
          / sum without (result) (rate(trainyard_gateway_history_writes_total[10m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of a gateway's writes of curves fail. Is the TrainJobHistory CRD installed? Its log says why."
      - alert: TrainyardRemoteWriteFailing
        expr: >-
          max(sum without (result) (rate(trainyard_gateway_remote_write_requests_total{result=~"retried|refused"}[5m]))
          / sum without (result) (rate(trainyard_gateway_remote_write_requests_total[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of a gateway's remote writes fail, so live metrics are missing. Its log says why."

  - name: trainyard-jobs
    rules:
      - alert: TrainyardJobStalled
        # Without the pod's labels, a change of leader doesn't start the wait anew.
        expr: max by (namespace, trainjob) (trainyard_job_phase{phase="Stalled"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The job is silent but holds its nodes. Run kubectl trainjob why -n {{ $labels.namespace }} {{ $labels.trainjob }}
      - alert: TrainyardJobKeepsRestarting
        # Both counts only grow, so the least of the last hour is the one from an hour ago, whoever led then.
        expr: >-
          max by (namespace, trainjob) (trainyard_job_restarts + trainyard_job_disruptions)
          - min by (namespace, trainjob) (min_over_time((trainyard_job_restarts + trainyard_job_disruptions)[1h:1m])) >= 3
          unless on (namespace, trainjob) trainyard_job_phase{phase=~"Complete|Failed"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The job restarted {{ $value }} times in an hour. Run kubectl trainjob why -n {{ $labels.namespace }} {{ $labels.trainjob }}
      - alert: TrainyardJobSeriesDropped
        expr: max(trainyard_job_series_dropped) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Some jobs' series are over the limits of jobMetrics, so their curves and alerts are missing.
