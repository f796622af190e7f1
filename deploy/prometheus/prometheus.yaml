global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yaml

scrape_configs:
  # One job for each site, with a name that begins with "reeve". List every node by its own
  # address: behind a load balancer, each scrape would see another node's counters.
  - job_name: reeve
    static_configs:
      - targets: ["127.0.0.1:8470"]
