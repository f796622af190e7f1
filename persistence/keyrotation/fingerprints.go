package keyrotation

import (
	"context"
	"encoding/json"

	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/seal"
)

type fingerprintRow struct {
	CTID        ctid
	Scope, Key  string
	Fingerprint []byte
}

// sealFingerprints puts away the fingerprints that the old key has made. They cannot be made again, and in the clear
// they would let that key test guesses of a password in the request.
func (r *rotation) sealFingerprints(ctx context.Context) error {
	update := updateStatement("receipts", []string{"fingerprint", "sealed_fingerprint"}, nil)
	const selected = `scope, key, fingerprint`
	return inBatches(ctx, r.conn, "receipts", selected, []string{"fingerprint"}, func(rows []fingerprintRow) error {
		var ctids []ctid
		var emptied, sealed [][]byte
		for _, row := range rows {
			if len(row.Fingerprint) == 0 {
				continue // An earlier rotation has sealed it.
			}
			plain, err := json.Marshal(idempotency.EarlierFingerprint{SecretKey: []byte(r.OldKey), Fingerprint: row.Fingerprint})
			if err != nil {
				return err
			}
			ctids, emptied = append(ctids, row.CTID), append(emptied, []byte{})
			sealed = append(sealed, r.new.Seal(seal.FingerprintOf(row.Scope, row.Key), plain))
		}
		_, err := r.conn.Exec(ctx, update, ctids, emptied, sealed)
		return err
	})
}
