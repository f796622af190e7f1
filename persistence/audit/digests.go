package audit

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

const digestKeyName = "digests"

// Digests names values in a way that tells a caller nothing of them. Its key is the site's own, so a digest is the same
// on every node, and after a restore or a change of secret_key.
type Digests struct{ key []byte }

// OpenDigests reads the site's key, and makes it if there is none.
func OpenDigests(ctx context.Context, db postgres.Querier, sealer seal.Sealer) (Digests, error) {
	purpose := seal.SiteKeyOf(digestKeyName)
	var sealed []byte
	if err := db.QueryRow(ctx, `
		INSERT INTO site_keys (name, sealed) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET sealed = site_keys.sealed RETURNING sealed`,
		digestKeyName, sealer.Seal(purpose, []byte(rand.Text()))).Scan(&sealed); err != nil {
		return Digests{}, fmt.Errorf("reading the key of the site's digests: %w", err)
	}
	key, err := sealer.Open(purpose, sealed)
	return Digests{key}, err
}

// Of names the fields of one subject.
func (d Digests) Of(subject Subject, fields Fields) string {
	const bytes = 18
	// Each part ends in a zero byte, which no name and no JSON has, or is of a fixed size.
	all := append([]byte(subject), 0)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		all = append(append(all, name...), 0)
		all = append(append(all, value.shown...), 0)
		all = append(all, value.hidden[:]...)
	}
	mac := hmac.New(sha256.New, d.key)
	mac.Write(all)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:bytes])
}

// ETag is empty for a subject that does not exist.
func (d Digests) ETag(subject Subject, fields Fields) actors.ETag {
	if fields == nil {
		return ""
	}
	return actors.ETag(`"` + d.Of(subject, fields) + `"`)
}

// Check refuses a change whose precondition the subject does not meet. The caller holds the subject's lock.
func (d Digests) Check(caller actors.Caller, subject Subject, fields Fields) error {
	if caller.Precondition == nil {
		return nil
	}
	return caller.Precondition.Check(d.ETag(subject, fields))
}
