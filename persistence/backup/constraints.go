package backup

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// withoutConstraints lets tables be filled in any order, with their rows exactly as they were. It sets the
// foreign keys and the triggers aside meanwhile, and then checks each key in one pass.
func withoutConstraints(ctx context.Context, tx pgx.Tx, fill func() error) error {
	var remove, putBack string
	err := tx.QueryRow(ctx, `
		SELECT coalesce(string_agg(remove, ';'), ''), coalesce(string_agg(put_back, ';'), '') FROM (
			SELECT conrelid, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			       format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
			FROM pg_constraint WHERE contype = 'f'
			UNION ALL
			SELECT tgrelid, format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
			       format('ALTER TABLE %s ENABLE TRIGGER %I', tgrelid::regclass, tgname)
			FROM pg_trigger WHERE NOT tgisinternal
		) AS rules (relation, remove, put_back)
		JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE nspname = current_schema()`).Scan(&remove, &putBack)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, remove); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, putBack)
	return err
}
