apiVersion: 1
providers:
  - name: claimwatch
    folder: claimwatch
    type: file
    options: {path: /etc/grafana/dashboards}
