# Prometheus alert rules for uvsched. docs/metrics.md says how to load them, and
# docs/troubleshooting.md what to do when one fires.
groups:
  - name: uvsched
    rules:
      - alert: SchedulerDeadlockSuspected
        expr: increase(scheduler_deadlock_suspected_total[10m]) > 0
        labels: {severity: page}
        annotations:
          summary: "No thread of {{ $labels.scheduler }} made progress. Its log says where each is."

      - alert: SchedulerNotProgressing
        expr: scheduler_queue_depth > 0 and rate(scheduler_task_executed_total[2m]) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Tasks wait in {{ $labels.scheduler }}, and none has ended for minutes."

      - alert: SchedulerThreadLost
        expr: scheduler_threads_degraded_total > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.scheduler }} has lost a thread for good."

      - alert: SchedulerThreadDied
        expr: increase(scheduler_threads_restarted_total[10m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A thread of {{ $labels.scheduler }} died and was replaced."

      - alert: SchedulerSlowTask
        expr: increase(scheduler_task_slow_total[10m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A task of {{ $labels.scheduler }} ran past task_timeout_ms. Its log names the function."

      - alert: SchedulerQueueNearlyFull
        expr: scheduler_queue_depth / scheduler_queue_capacity > 0.8
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The queue of {{ $labels.scheduler }} stays over 80% full."

      - alert: SchedulerQueueFull
        expr: rate(scheduler_queue_full_total[2m]) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Submissions to {{ $labels.scheduler }} keep meeting a full queue."

      - alert: SchedulerTasksOverdue
        expr: rate(scheduler_task_overdue_total[2m]) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Tasks of {{ $labels.priority }} priority keep starting late in {{ $labels.scheduler }}."

      # One spike stays in the gauge for up to a minute, so it takes several.
      - alert: SchedulerLoopLags
        expr: scheduler_loop_lag_seconds > 0.1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Events keep waiting over 100 ms on loop {{ $labels.loop }} of {{ $labels.scheduler }}."
