# Prometheus and Grafana for a Reeve on this machine: docker compose -f deploy/compose.yaml up
# Both share the host's network, because a bridge cannot reach a Reeve that listens on loopback.
# Both listen on loopback only.
name: reeve-monitoring

services:
  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro,z
      - prometheus:/prometheus

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    network_mode: host
    restart: unless-stopped
    depends_on: [prometheus]
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SERVER_HTTP_PORT: "3000"
      # Whoever is on this machine may look. There is no account, and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/reeve/fleet.json
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./grafana/dashboards:/etc/grafana/reeve:ro,z

volumes:
  prometheus:
