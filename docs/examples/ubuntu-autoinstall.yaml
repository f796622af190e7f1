#cloud-config
# Erases the largest disk. Reeve adds phone_home under autoinstall.user-data,
# and the instance's networkConfig as autoinstall.network.
autoinstall:
  version: 1
  storage:
    layout:
      name: direct
  ssh:
    install-server: true
    allow-pw: false
  user-data:
    users:
      - name: ubuntu
        shell: /bin/bash
        sudo: "ALL=(ALL) NOPASSWD:ALL"
        ssh_authorized_keys:
          - ssh-ed25519 REPLACE-WITH-YOUR-KEY
  early-commands:
    - |
      curl -fsS "$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.progress=//p')?phase=installing&percent=10" || true
  late-commands:
    - |
      curl -fsS --retry 20 --retry-all-errors "$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.installed=//p')"
  error-commands:
    - |
      tail -c 4000 /var/log/installer/subiquity-server-info.log |
        curl -fsS --retry 20 --retry-all-errors --data-binary @- "$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.failed=//p')"
