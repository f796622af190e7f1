# Erases every disk. Set the network below: the OS has no cloud-init to read the instance's networkConfig.
text --non-interactive
lang en_US.UTF-8
keyboard us
timezone UTC --utc
network --bootproto=dhcp --device=bootif --activate
rootpw --lock
sshkey --username=root "ssh-ed25519 REPLACE-WITH-YOUR-KEY"
zerombr
clearpart --all --initlabel
autopart
reboot

%packages
@^minimal-environment
%end

%pre
curl -fsS "$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.progress=//p')?phase=installing&percent=10" || true
%end

# The installer only says "installed". The installed OS phones home, once, with its SSH host key.
%post --erroronfail
set -e
arg() { tr ' ' '\n' </proc/cmdline | sed -n "s/^$1=//p"; }
cat >/etc/systemd/system/reeve-phone-home.service <<UNIT
[Unit]
Wants=network-online.target
After=network-online.target sshd.service
[Service]
Type=oneshot
ExecStart=curl -fsS --retry 1200 --retry-delay 3 --retry-all-errors --data-urlencode pub_key_ed25519@/etc/ssh/ssh_host_ed25519_key.pub $(arg reeve.phone-home)
ExecStart=systemctl disable reeve-phone-home
[Install]
WantedBy=multi-user.target
UNIT
systemctl enable reeve-phone-home
curl -fsS --retry 20 --retry-all-errors "$(arg reeve.installed)"
%end

%onerror
tail -c 4000 /tmp/anaconda.log |
  curl -fsS --retry 20 --retry-all-errors --data-binary @- "$(tr ' ' '\n' </proc/cmdline | sed -n 's/^reeve.failed=//p')"
%end
