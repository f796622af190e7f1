-- +goose Up

-- 0.1.0 let a failed host keep its slot of a roll-out.
UPDATE hosts SET rollout_slot = '' WHERE rollout_slot <> '' AND state = 'Failed';
