package spec

// Kind is the part of a host's hardware facts that a tenant can ask for, which hosts of one build have in common.
// What is not known is nil or empty. Its JSON form is a stored format.
type Kind struct {
	CPUs      *int   `json:"cpus,omitzero"`
	Cores     *int   `json:"cores,omitzero"`
	CPUModel  string `json:"cpuModel,omitzero"`
	Arch      string `json:"arch,omitzero"`
	MemoryGiB *int   `json:"memoryGiB,omitzero"`
	GPUs      *int   `json:"gpus,omitzero"`
	// GPUModel is that of most of the GPUs.
	GPUModel string `json:"gpuModel,omitzero"`
	Disks    *int   `json:"disks,omitzero"`
	// DiskGiB is the size of all disks together.
	DiskGiB *int `json:"diskGiB,omitzero"`
	NICs    *int `json:"nics,omitzero"`
}
