package spec_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors/spec"
)

func TestRequirementsOfAKind(t *testing.T) {
	kind := &spec.Kind{
		CPUs: new(2), Cores: new(112), CPUModel: "Intel(R) Xeon(R)  Platinum 8480C", Arch: "amd64", MemoryGiB: new(2048),
		GPUs: new(8), GPUModel: "NVIDIA H100 80GB HBM3", Disks: new(0), DiskGiB: new(0), NICs: new(10),
	}
	for text, want := range map[string]bool{
		"gpus>=8": true, "gpus>=9": false, "gpus<=8": true, "gpus<=7": false, "gpus>7": true, "gpus>8": false,
		"gpus<9": true, "gpus<8": false, "gpus=8": true, "gpus==8": true, "gpus=4": false, "gpus!=4": true, "gpus!=8": false,
		"  MEMORYgib >= 1024 ": true, "cpus=2": true, "cores=112": true, "disks=0": true, "diskGiB<1": true, "nics=10": true,
		"gpuModel~h100": true, "gpuModel ~ A100": false, "gpuModel=H100": false, "gpuModel!=H100": true,
		"gpuModel=nvidia h100 80gb hbm3": true, `gpuModel != "NVIDIA H100 80GB HBM3"`: false, "gpuModel~'0 80'": true,
		"cpuModel~(R) platinum": true, `cpuModel~"%"`: false, "cpuModel~.*": false,
		"arch=x86_64": true, "arch=AMD64": true, "arch=aarch64": false, "arch!=AArch64": true,
	} {
		requires, refusal := spec.ParseRequirements("requires", []string{text})
		if refusal != nil {
			t.Errorf("%s is refused: %v", text, refusal)
			continue
		}
		if got := requires.MetBy(kind); got != want {
			t.Errorf("%s is %v", text, got)
		}
		if requires.MetBy(&spec.Kind{}) {
			t.Errorf("%s is met by a host of which nothing is known", text)
		}
	}
}

func TestBadRequirementsAreRefused(t *testing.T) {
	const facts, operators = "cpus, cores, cpuModel, arch, memoryGiB, gpus, gpuModel, disks, diskGiB, nics", ">=, <=, >, <"
	for text, want := range map[string]string{
		"gpu>=8": facts, "": facts, ">=8": facts, "8<=gpus": facts,
		"gpus=>8": operators, "gpus~8": operators, "gpus 8": operators, "gpus≥8": operators, "gpus:8": operators,
		"gpuModel>H100": operators, "gpuModel~=H100": operators, "gpuModel contains H100": operators,
		"gpus": "in quotes", "gpus>=": "needs a value", `gpuModel=" "`: "needs a value",
		"gpus>=-1": "whole number", "gpus>=1.5": "whole number", "memoryGiB>=1TiB": "without a unit",
		"gpus>=99999999999":     "whole number",
		"gpuModel~H100,gpus>=8": "by itself", "gpus>=8\n": "one line", "gpuModel=\x1b[0m": "one line",
		"gpuModel=" + strings.Repeat("x", spec.MaxRequirementBytes): "at most 200 bytes",
	} {
		_, refusal := spec.ParseRequirements("requires", []string{"cpus>0", text})
		if refusal == nil || refusal.Field != "requires" || !strings.Contains(refusal.Message, want) {
			t.Errorf("%q gives %v, and not %q", text, refusal, want)
		}
	}
	_, refusal := spec.ParseRequirements("requires", slices.Repeat([]string{"cpus>0"}, spec.MaxRequirements+1))
	if refusal == nil || !strings.Contains(refusal.Message, "the limit is 32") {
		t.Errorf("too many give %v", refusal)
	}
}

func TestEveryFieldOfAKindIsAFact(t *testing.T) {
	var names []string
	for field := range reflect.TypeFor[spec.Kind]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	if !slices.Equal(names, spec.FactNames()) {
		t.Errorf("a kind has %v, and the facts are %v", names, spec.FactNames())
	}
}

func FuzzRequirementsReadBack(f *testing.F) {
	for _, text := range []string{"GPUS == 08", `gpuModel = "a>b"`, `cpuModel~'"x"'`, "arch=X86_64", `gpuModel="%"`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, refusal := spec.ParseRequirements("requires", []string{text})
		if refusal != nil || len(first[0].String()) > spec.MaxRequirementBytes {
			return
		}
		if both, refusal := spec.ParseRequirements("requires", append(first.Strings(), text)); len(both) != 1 {
			t.Errorf("%q is written as %q, which reads as %v, %v", text, first, both, refusal)
		}
	})
}
