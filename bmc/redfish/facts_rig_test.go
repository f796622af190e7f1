package redfish

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
)

const (
	chassisPath = "/redfish/v1/Chassis"
	cpusPath    = systemPath + "/Processors"
	memoryPath  = systemPath + "/Memory"
	storagePath = systemPath + "/Storage"
	nicsPath    = systemPath + "/EthernetInterfaces"
	devicesPath = chassisPath + "/1/PCIeDevices"

	xeon       = `"ProcessorType": "CPU", "Model": "Xeon 1", "TotalCores": 8`
	absentPart = `"Status": {"State": "Absent"}`
)

func ref(uri string) string { return `{"@odata.id": "` + uri + `"}` }

// parts serves a collection whose members are numbered from 0, and have the given fields.
func (p *plain) parts(path string, members ...string) {
	ids := make([]string, len(members))
	for i, fields := range members {
		ids[i] = fmt.Sprint(i)
		p.resource(path+"/"+ids[i], `{"Id": "`+ids[i]+`", `+fields+`}`)
	}
	p.collection(path, ids...)
}

// host gives the system further fields, each after a comma.
func (p *plain) host(fields string) {
	p.system("On", `, "Boot": {}, "Processors": `+ref(cpusPath)+`, "Memory": `+ref(memoryPath)+`, "Storage": `+
		ref(storagePath)+`, "EthernetInterfaces": `+ref(nicsPath)+`, "Links": {"Chassis": [`+ref(chassisPath+"/1")+`]}`+
		fields)
}

// chassis gives the system's chassis further fields, each after a comma.
func (p *plain) chassis(fields string) {
	p.resource(chassisPath+"/1", `{"Id": "1", "PCIeDevices": `+ref(devicesPath)+fields+`}`)
}

// card is the fields of a PCIe device and of its one function.
type card struct{ device, function string }

var (
	videoCard = card{`"Name": "VGA"`, `"DeviceClass": "DisplayController", "VendorId": "0x1a03"`}
	gpuCard   = card{`"Model": "H100"`, `"DeviceClass": "DisplayController", "VendorId": "0x10de"`}
)

func (p *plain) cards(path string, cards ...card) {
	devices := make([]string, len(cards))
	for i, c := range cards {
		functions := fmt.Sprintf("%s/%d/PCIeFunctions", path, i)
		devices[i] = c.device + `, "PCIeFunctions": ` + ref(functions)
		if p.on("GET "+functions, http.NotFound); c.function != "" {
			p.parts(functions, c.function)
		}
	}
	p.parts(path, devices...)
}

func (p *plain) drives(drives ...string) {
	p.parts("/drives", drives...)
	links := make([]string, len(drives))
	for i := range drives {
		links[i] = ref(fmt.Sprint("/drives/", i))
	}
	p.parts(storagePath, `"Drives": [`+strings.Join(links, ",")+`]`)
}

// furnish gives a plain BMC a host with a CPU, a DIMM, a disk, a NIC and no GPU.
func (p *plain) furnish() *plain {
	p.host("")
	p.parts(cpusPath, xeon)
	p.parts(memoryPath, `"CapacityMiB": 1024`)
	p.drives(`"SerialNumber": "A"`)
	p.parts(nicsPath, `"MACAddress": "00:00:5e:00:53:01"`)
	p.collection(chassisPath, "1")
	p.chassis("")
	p.cards(devicesPath, videoCard)
	return p
}

// factsCase changes a furnished host. What it wants begins with "unknown: " for words of the sentence that says why.
type factsCase struct {
	name   string
	change func(p *plain)
	want   string
}

// runFactsCases compares the part that subject names, which show gives with whether it is known.
func runFactsCases(t *testing.T, subject string, show func(driver.Facts) (string, bool), cases []factsCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			p := newPlain(t).furnish()
			c.change(p)
			facts, err := p.Facts(t.Context(), p.access)
			ok(t, err)
			got, known := show(facts)
			why := ""
			for _, sentence := range facts.Unread {
				if strings.Contains(sentence, subject) {
					why = sentence
				}
			}
			if words, isUnknown := strings.CutPrefix(c.want, "unknown: "); !isUnknown {
				equal(t, subject, got+why, c.want)
			} else if known || !strings.Contains(why, words) {
				t.Fatalf("got %q and %q, want it unknown for %q", got, why, words)
			}
		})
	}
}

func showEach[T any](parts []T, show func(T) string) (string, bool) {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = strings.Join(strings.Fields(show(part)), " ")
	}
	return "[" + strings.Join(texts, "; ") + "]", parts != nil
}

func failing(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }
