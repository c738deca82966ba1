route:
  receiver: on-call
  group_by: [alertname, bot, version]
  group_wait: 30s
  repeat_interval: 4h

# A stalled worker also lags: page once, for the cause.
inhibit_rules:
  - source_matchers: ['alertname="ClaimwatchStalled"']
    target_matchers: ['alertname="ClaimwatchLagging"']

receivers:
  # Add your pager here (pagerduty_configs, slack_configs, webhook_configs).
  # Until then, alerts show only in Alertmanager's own page.
  - name: on-call
