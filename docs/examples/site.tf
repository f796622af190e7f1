# Registers one server, and rents it to a new tenant. It needs an operator's token.
terraform {
  required_version = ">= 1.11"
  required_providers {
    reeve = { source = "example.com/reeve/reeve" }
  }
}

variable "bmc_address" { type = string }
variable "image_url" { type = string }
variable "image_checksum" { type = string }
variable "public_key" { type = string }

variable "bmc_password" {
  type      = string
  ephemeral = true # keeps it out of a saved plan
}

resource "reeve_host" "n1" {
  name            = "r1-n1"
  bmc_address     = var.bmc_address
  bmc_username    = "admin"
  bmc_password_wo = var.bmc_password
  bmc_tls         = "trust-on-first-use"
  labels          = { rack = "r1" }
}

resource "reeve_tenant" "blue" {
  name       = "blue"
  host_quota = 8
}

resource "reeve_image" "debian" {
  name     = "debian-12"
  url      = var.image_url
  checksum = var.image_checksum
}

resource "reeve_ssh_key" "deploy" {
  name       = "deploy"
  tenant     = reeve_tenant.blue.name
  public_key = var.public_key
}

resource "reeve_instance" "web" {
  name      = "web-1"
  tenant    = reeve_tenant.blue.name
  host      = reeve_host.n1.name
  image     = reeve_image.debian.name
  ssh_keys  = [reeve_ssh_key.deploy.name]
  user_data = "#cloud-config\ntimezone: UTC\n"
  labels    = { role = "web" }
}

output "address" {
  value = reeve_instance.web.last_seen_address
}
