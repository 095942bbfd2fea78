# For `promtool test rules`. Each series of "bad" must fire one alert, and the
# near misses of "good" none.
rule_files: [../../docs/monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'scheduler_deadlock_suspected_total{scheduler="bad"}', values: 0x10 1x20}
      - {series: 'scheduler_threads_restarted_total{scheduler="bad"}', values: 0x10 1x20}
      - {series: 'scheduler_threads_degraded_total{scheduler="bad"}', values: 0x10 1x20}
      - {series: 'scheduler_task_slow_total{scheduler="bad"}', values: 0x10 1x20}
      - {series: 'scheduler_task_executed_total{scheduler="bad"}', values: 0+9x10 90x20}
      - {series: 'scheduler_queue_depth{scheduler="bad"}', values: 0x10 90x20}
      - {series: 'scheduler_queue_capacity{scheduler="bad"}', values: 100x30}
      - {series: 'scheduler_queue_full_total{scheduler="bad"}', values: 0x10 1+1x20}
      - {series: 'scheduler_task_overdue_total{scheduler="bad",priority="low"}', values: 0x10 1+1x20}
      - {series: 'scheduler_loop_lag_seconds{scheduler="bad",loop="1"}', values: 0x10 0.2x20}

      # Old faults, a restart of the process, and one burst.
      - {series: 'scheduler_deadlock_suspected_total{scheduler="good"}', values: 3x30}
      - {series: 'scheduler_threads_restarted_total{scheduler="good"}', values: 3x12 0x18}
      - {series: 'scheduler_threads_degraded_total{scheduler="good"}', values: 0x30}
      - {series: 'scheduler_task_slow_total{scheduler="good"}', values: 1x30}
      - {series: 'scheduler_task_executed_total{scheduler="good"}', values: 0+1x30}
      - {series: 'scheduler_queue_depth{scheduler="good"}', values: 70x15 100x14}
      - {series: 'scheduler_queue_capacity{scheduler="good"}', values: 100x30}
      - {series: 'scheduler_queue_full_total{scheduler="good"}', values: 0x16 500x13}
      - {series: 'scheduler_task_overdue_total{scheduler="good",priority="low"}', values: 0x16 500x13}
      - {series: 'scheduler_loop_lag_seconds{scheduler="good",loop="host"}', values: 0.09x15 5x14}
      - {series: 'scheduler_task_executed_total{scheduler="idle"}', values: 7x30}
      - {series: 'scheduler_queue_depth{scheduler="idle"}', values: 0x30}

    promql_expr_test:
      - eval_time: 10m
        expr: 'ALERTS{alertstate="firing"}'
        exp_samples: []
      - eval_time: 18m
        expr: 'sum by (alertname, scheduler, severity) (ALERTS{alertstate="firing"})'
        exp_samples:
          - {value: 1, labels: '{alertname="SchedulerDeadlockSuspected",scheduler="bad",severity="page"}'}
          - {value: 1, labels: '{alertname="SchedulerNotProgressing",scheduler="bad",severity="page"}'}
          - {value: 1, labels: '{alertname="SchedulerThreadLost",scheduler="bad",severity="page"}'}
          - {value: 1, labels: '{alertname="SchedulerThreadDied",scheduler="bad",severity="ticket"}'}
          - {value: 1, labels: '{alertname="SchedulerSlowTask",scheduler="bad",severity="ticket"}'}
          - {value: 1, labels: '{alertname="SchedulerQueueNearlyFull",scheduler="bad",severity="ticket"}'}
          - {value: 1, labels: '{alertname="SchedulerQueueFull",scheduler="bad",severity="ticket"}'}
          - {value: 1, labels: '{alertname="SchedulerTasksOverdue",scheduler="bad",severity="ticket"}'}
          - {value: 1, labels: '{alertname="SchedulerLoopLags",scheduler="bad",severity="ticket"}'}

    alert_rule_test:
      - eval_time: 18m
        alertname: SchedulerLoopLags
        exp_alerts:
          - exp_labels: {scheduler: bad, loop: "1", severity: ticket}
            exp_annotations: {summary: Events keep waiting over 100 ms on loop 1 of bad.}
      - {eval_time: 25m, alertname: SchedulerDeadlockSuspected, exp_alerts: []}
