package ipmi

import (
	"bytes"
	"crypto/aes"
	"sync/atomic"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"
)

const (
	rmcpHeaderBytes    = 4
	sessionHeaderBytes = 12
	nextHeader         = 0x07
)

// keys protect the datagrams of one session. Any goroutine may seal, and one at a time may open.
type keys struct {
	ownID, bmcID          uint32
	integrity             types.IntegrityAlg
	signing, encrypting   []byte
	sent                  atomic.Uint32
	newestIPMI, newestSOL uint32
}

func (k *keys) seal(kind types.PayloadType, payload []byte) []byte {
	encrypted := must(crypto.EncryptAESPayload(payload, k.encrypting, crypto.RandomBytes(aes.BlockSize)))
	const flags = types.PayloadFlagEncrypted | types.PayloadFlagAuthenticated
	datagram := protocol.BuildRMCPPlusPacket(uint8(kind), flags, k.bmcID, k.sent.Add(1), encrypted)
	padding := types.IntegrityPadLen(sessionHeaderBytes, len(encrypted))
	datagram = append(append(datagram, bytes.Repeat([]byte{0xff}, padding)...), byte(padding), nextHeader)
	return append(datagram, k.integrityCode(datagram)...)
}

func (k *keys) integrityCode(signed []byte) []byte {
	return must(crypto.SessionIntegrityAuthCode(k.integrity, signed[rmcpHeaderBytes:], k.signing, ""))
}

// open takes an IPMI or Serial over LAN payload that the BMC signed for this session.
func (k *keys) open(datagram []byte) (kind types.PayloadType, payload []byte, genuine bool) {
	id, sequence, payloadType, flags, payload, parsed := protocol.ParseRMCPPlusHeader(datagram)
	codeBytes, _ := crypto.IntegrityAuthCodeLen(k.integrity)
	signed := len(datagram) - codeBytes
	if !parsed || id != k.ownID || signed < rmcpHeaderBytes+sessionHeaderBytes+len(payload) ||
		!crypto.Equal(datagram[signed:], k.integrityCode(datagram[:signed])) {
		return 0, nil, false
	}
	kind = types.PayloadType(payloadType)
	if !k.inOrder(kind, sequence) {
		return 0, nil, false
	}
	if flags&types.PayloadFlagEncrypted == 0 {
		return kind, payload, true
	}
	// The library panics on part of a block.
	if len(payload)%aes.BlockSize != 0 {
		return 0, nil, false
	}
	payload, err := crypto.DecryptAESPayload(payload, k.encrypting)
	return kind, payload, err == nil
}

// inOrder refuses a datagram that a later one has overtaken, since the short sequence numbers of commands and of serial
// packets would take it for a new one. The newest may come again, and they tell that.
func (k *keys) inOrder(kind types.PayloadType, sequence uint32) bool {
	newest := &k.newestIPMI
	if kind == types.PayloadTypeSOL {
		newest = &k.newestSOL
	} else if kind != types.PayloadTypeIPMI {
		return false
	}
	if *newest != 0 && int32(sequence-*newest) < 0 {
		return false
	}
	*newest = sequence
	return true
}

// must is for the library's cryptography, which fails only on algorithms and key sizes that no suite here has.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
