-- +goose Up

-- Each is null while the value is in sealed_order.
ALTER TABLE instances
    ADD COLUMN image_url_payload       text COLLATE "C" REFERENCES payloads,
    ADD COLUMN armed_image_url_payload text COLLATE "C" REFERENCES payloads,
    ADD COLUMN ssh_keys_payload        text COLLATE "C" REFERENCES payloads,
    ADD COLUMN rescue_script_payload   text COLLATE "C" REFERENCES payloads;

CREATE INDEX instances_by_image_url_payload ON instances (image_url_payload) WHERE image_url_payload IS NOT NULL;
CREATE INDEX instances_by_armed_image_url_payload ON instances (armed_image_url_payload)
    WHERE armed_image_url_payload IS NOT NULL;
CREATE INDEX instances_by_ssh_keys_payload ON instances (ssh_keys_payload) WHERE ssh_keys_payload IS NOT NULL;
CREATE INDEX instances_by_rescue_script_payload ON instances (rescue_script_payload)
    WHERE rescue_script_payload IS NOT NULL;
