package sim

import "time"

const (
	rootPath           = "/redfish/v1"
	systemsPath        = rootPath + "/Systems"
	chassisPath        = rootPath + "/Chassis"
	managersPath       = rootPath + "/Managers"
	sessionServicePath = rootPath + "/SessionService"
	sessionsPath       = sessionServicePath + "/Sessions"
	updatePath         = rootPath + "/UpdateService"
	inventoryPath      = updatePath + "/FirmwareInventory"
	taskServicePath    = rootPath + "/TaskService"
	tasksPath          = taskServicePath + "/Tasks"
	monitorsPath       = taskServicePath + "/TaskMonitors"
	jobServicePath     = rootPath + "/JobService"
	jobsPath           = jobServicePath + "/Jobs"

	vendor = "Simulated"
)

func (b *BMC) serviceRoot() object {
	root := resource(rootPath+"/", "ServiceRoot.v1_15_0", object{
		"Id": "RootService", "RedfishVersion": "1.17.0", "Vendor": vendor, "Product": "Simulated BMC",
		"Systems": link(systemsPath), "Managers": link(managersPath),
		"UpdateService": link(updatePath), "Tasks": link(taskServicePath),
	})
	if !b.faults.has(NoSessionService) {
		root["SessionService"] = link(sessionServicePath)
		root["Links"] = object{"Sessions": link(sessionsPath)}
	}
	if !b.isDPU() {
		root["Chassis"] = link(chassisPath)
	}
	if !b.faults.has(NoExpand) {
		root["ProtocolFeaturesSupported"] = expandSupport()
	}
	if !b.faults.has(NoAccountService) {
		root["AccountService"] = link(accountServicePath)
	}
	if b.hasJobService() {
		root["JobService"] = link(jobServicePath)
	}
	return root
}

func (b *BMC) clock(t time.Time) string {
	if b.faults.has(BlueFieldDialect) {
		t = time.Unix(42, 0)
	}
	return t.UTC().Format(time.RFC3339)
}

func healthy() object { return object{"State": "Enabled", "Health": "OK"} }
