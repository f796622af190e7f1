apiVersion: 1
providers:
  - name: reeve
    folder: Reeve
    type: file
    options:
      path: /etc/grafana/reeve
