"""Usage: cloud_init.py SEED_URL FOLDER

Runs cloud-init's own code on a seed: fetching, splitting, merging, the schema,
the phone_home module and the scripts. It looks for no datasource, runs no other
module, and keeps its state in FOLDER. It prints the merged configuration.
"""
import glob
import json
import logging
import subprocess
import sys

from cloudinit import distros, helpers, settings, sources, stages, util
from cloudinit.config import cc_phone_home, schema

url, folder = sys.argv[1:]
logging.basicConfig(level=logging.WARNING)

base = util.mergemanydict([
    {"system_info": {"distro": "debian", "paths": {"cloud_dir": folder + "/cloud", "run_dir": folder + "/run"}}},
    settings.CFG_BUILTIN,
])
init = stages.Init()
init._read_cfg = lambda extra_fns: base

seed = sources.DataSource(base, distros.fetch("debian")("debian", {}, init.paths), init.paths)
seed.metadata, seed.userdata_raw, seed.vendordata_raw = util.read_seeded(url, retries=0)
init.datasource = seed
init._reset()  # so that its paths know the instance
util.ensure_dir(init.paths.get_cpath("data"))
init.instancify()
init.update()
seed.persist_instance_data()  # what jinja templates are filled from
init.consume_data()

config = helpers.ConfigMerger(paths=init.paths, datasource=seed).cfg
installer = config.get("autoinstall", {})
if installer:
    assert "phone_home" not in config, "the installer would phone home"
    config = installer["user-data"]
schema.validate_cloudconfig_schema(config, schema.get_schema(), strict=True)

for script in sorted(glob.glob(init.paths.get_ipath_cur("scripts") + "/**/*", recursive=True)):
    if not script.endswith("/vendor"):
        subprocess.run([script], check=True, stdout=sys.stderr, cwd=folder)
cc_phone_home.handle("phone_home", config, init.cloudify(), logging.getLogger(), [])
print(json.dumps({
    "hostname": seed.get_hostname().hostname,
    "id": seed.get_instance_id(),
    "message": config.get("final_message", ""),
    "network": installer.get("network"),
    "lateCommands": installer.get("late-commands"),
}, sort_keys=True))
