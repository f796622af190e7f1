apiVersion: 1
datasources:
  - name: Prometheus
    uid: reeve-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    isDefault: true
    jsonData:
      # Grafana derives the window of a rate from this, so it must be the scrape interval.
      timeInterval: 15s
