package persistence

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/seal"
)

// result is the hosts that a request gave, as they were then. It is a stored format: JSON, or gzip of that.
type result struct {
	Hosts         []resultHost              `json:"hosts"`
	InstanceSpecs []*lifecycle.InstanceSpec `json:"orders"`
}

type resultHost struct {
	Name     string             `json:"name"`
	Spec     *spec.Host         `json:"spec"`
	Status   json.RawMessage    `json:"status"`
	Progress lifecycle.Instance `json:"progress"`

	ID           string    `json:"id,omitzero"`
	Tenant       string    `json:"tenant,omitzero"`
	InstanceName string    `json:"instanceName,omitzero"`
	CreatedAt    time.Time `json:"createdAt,omitzero"`
	// InstanceSpec is an index into the result's InstanceSpecs, which a batch shares.
	InstanceSpec int `json:"order"`
}

// minPackedBytes is the size from which a result is worth the memory of a compressor.
const minPackedBytes = 4 << 10

// omitted stands in a result for a text of which no answer shows more than that there is one.
const omitted = "omitted"

// shownPart gives what an answer can show of a spec.
func shownPart(whole lifecycle.InstanceSpec) *lifecycle.InstanceSpec {
	for _, secret := range []*spec.Secret{&whole.UserData, &whole.NetworkConfig} {
		if *secret != "" {
			*secret = omitted
		}
	}
	whole.Image, whole.ArmedImage, whole.RescueScript = withURL(whole.Image, omitted), nil, ""
	return &whole
}

// instancesPart leaves out what is large in a host, and in no answer about its instance.
func instancesPart(host lifecycle.Host) *lifecycle.Host {
	host.Spec = new(*host.Spec)
	host.Spec.Labels = nil
	if host.Override != nil {
		host.Override = &lifecycle.BootOverride{Script: omitted, Once: host.Override.Once}
	}
	return &host
}

// sealResult leaves out the script and the labels that are among the payloads.
func (s *Store) sealResult(
	record *actors.IdempotencyRecord, hosts []*lifecycle.Host, payloads payloadIDs, format lifecycle.Format,
) ([]byte, error) {
	var r result
	for _, host := range hosts {
		if idempotency.OfTenant(record.Scope) {
			host = instancesPart(*host)
		}
		instance := &host.Instance
		// The specs of one request differ at most in the completion that each host's default gave.
		index := slices.IndexFunc(r.InstanceSpecs, func(o *lifecycle.InstanceSpec) bool {
			return o == instance.Spec || o != nil && instance.Spec != nil && o.Completion == instance.Spec.Completion
		})
		if index < 0 {
			index, r.InstanceSpecs = len(r.InstanceSpecs), append(r.InstanceSpecs, instance.Spec)
		}
		status, err := lifecycle.EncodeStatus(&host.Status, format)
		if err != nil {
			return nil, fmt.Errorf("encoding a result: %w", err)
		}
		r.Hosts = append(r.Hosts, resultHost{
			host.Name, host.Spec, status, *instance, instance.ID, instance.Tenant, instance.Name, instance.CreatedAt, index,
		})
	}
	for i, whole := range r.InstanceSpecs {
		if whole != nil {
			r.InstanceSpecs[i] = payloadIDs{script: payloads.script, labels: payloads.labels}.without(*shownPart(*whole))
		}
	}
	plain, err := json.Marshal(r)
	if err == nil && len(plain) >= minPackedBytes && format != lifecycle.FormatFirstRelease {
		plain, err = pack(plain)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding a result: %w", err)
	}
	sealed := s.sealer.Seal(seal.ResultOf(record.Scope, record.Key), plain)
	s.storage.CountRecord(record, len(sealed))
	return sealed, nil
}

func pack(plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

// openResult decodes a result, or the answer that is stored in place of one.
func (s *Store) openResult(scope, key string, sealed []byte, into any) error {
	plain, err := s.sealer.Open(seal.ResultOf(scope, key), sealed)
	if err != nil {
		return err
	}
	var text io.Reader = bytes.NewReader(plain)
	if !bytes.HasPrefix(plain, []byte("{")) {
		if text, err = gzip.NewReader(text); err != nil {
			return err
		}
	}
	return json.NewDecoder(text).Decode(into)
}

func (r *result) hosts() ([]lifecycle.Host, error) {
	hosts := make([]lifecycle.Host, len(r.Hosts))
	for i, stored := range r.Hosts {
		status, err := lifecycle.DecodeStatus(stored.Status)
		if err != nil {
			return nil, fmt.Errorf("the answer for this idempotency key cannot be read: %w", err)
		}
		instance := stored.Progress
		instance.ID, instance.Tenant, instance.Name = stored.ID, stored.Tenant, stored.InstanceName
		instance.CreatedAt, instance.Spec = stored.CreatedAt, r.InstanceSpecs[stored.InstanceSpec]
		hosts[i] = lifecycle.Host{Name: stored.Name, Spec: stored.Spec, Status: status, Instance: instance}
	}
	return hosts, nil
}
