package wire

// Capacity is one page of what could be rented now.
type Capacity struct {
	List[FreeHosts]
	QuotaLeft *int `json:"quotaLeft" doc:"How many more hosts the tenant's quota allows. Null is no limit. The counts are not cut down to it." example:"6"`
	Paused    bool `json:"paused" doc:"The site is paused. Nothing can be rented then, so the list is empty."`
}

// FreeHosts are the hosts of one pool and kind that could be rented now. A fact that is not known is left out.
type FreeHosts struct {
	Pool      string `json:"pool" example:"h100"`
	CPUs      *int   `json:"cpus,omitempty" doc:"Processors, by socket." example:"2"`
	Cores     *int   `json:"cores,omitempty" doc:"The physical cores of all processors." example:"112"`
	CPUModel  string `json:"cpuModel,omitempty" example:"Intel(R) Xeon(R) Platinum 8480C"`
	Arch      string `json:"arch,omitempty" example:"amd64"`
	MemoryGiB *int   `json:"memoryGiB,omitempty" example:"2048"`
	GPUs      *int   `json:"gpus,omitempty" example:"8"`
	GPUModel  string `json:"gpuModel,omitempty" example:"NVIDIA H100 80GB HBM3"`
	Disks     *int   `json:"disks,omitempty" example:"8"`
	DiskGiB   *int   `json:"diskGiB,omitempty" doc:"The size of all disks together." example:"28616"`
	NICs      *int   `json:"nics,omitempty" example:"10"`
	Count     int    `json:"count" example:"12"`
}
