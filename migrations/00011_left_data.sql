-- +goose Up

-- Whose data is on a machine that has been removed, by each of its MACs and by its serial.
CREATE TABLE left_data (
    key   text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    PRIMARY KEY (key, owner)
);
