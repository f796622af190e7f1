"""Usage: boot_from_disk.py ROOT

Does what cloud-init does first at each boot of the OS in ROOT: it reads the OS's
settings, takes the cached datasource or asks NoCloud, and chooses the network config.
It sees nothing of the machine that it runs on, and prints what it found.
"""
import json
import shutil
import sys

from cloudinit import dmi, settings, sources, stages, util
from cloudinit.net import cmdline

root = sys.argv[1]
util.get_cmdline = lambda: ""
util.find_devs_with = lambda *args, **kwargs: []
dmi.read_dmi_data = lambda key: None
cmdline.read_initramfs_config = lambda: None
shutil.rmtree(root + "/run", ignore_errors=True)

config = util.mergemanydict([
    {"system_info": {"distro": "debian", "paths": {"cloud_dir": root + "/var/lib/cloud", "run_dir": root + "/run"}}},
    util.read_conf_d(root + "/etc/cloud/cloud.cfg.d"),
    {"datasource_list": ["None"]},
    settings.CFG_BUILTIN,
])
assert set(config["datasource_list"]) <= {"NoCloud", "None"}, "other datasources would probe the network"
# The local stage, and then the one that has a network.
for needs in [sources.DEP_FILESYSTEM], [sources.DEP_FILESYSTEM, sources.DEP_NETWORK]:
    init = stages.Init(ds_deps=needs)
    init._read_cfg = lambda extra_fns: config
    util.ensure_dir(init.paths.get_cpath("data"))
    try:
        seed = init.fetch(existing="check")
        break
    except sources.DataSourceNotFoundException:
        continue
else:
    sys.exit("found no datasource")

init.instancify()
print(json.dumps({
    "id": seed.get_instance_id(),
    "new": init.is_new_instance(),
    "userData": util.decode_binary(seed.userdata_raw),
    "vendorData": util.decode_binary(seed.vendordata_raw or ""),
    "network": init._find_networking_config()[0],
}, sort_keys=True))
