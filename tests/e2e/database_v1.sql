-- An alert database of version 1, which every later release must open. Never edit it.
PRAGMA journal_mode = WAL;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time_us INTEGER NOT NULL,
    sensor TEXT NOT NULL,
    src_ip TEXT,
    src_port INTEGER,
    dest_ip TEXT,
    dest_port INTEGER,
    proto TEXT,
    app_proto TEXT,
    flow_id INTEGER,
    community_id TEXT,
    action TEXT NOT NULL,
    gid INTEGER NOT NULL,
    sid INTEGER NOT NULL,
    rev INTEGER NOT NULL,
    signature TEXT NOT NULL,
    category TEXT NOT NULL,
    severity INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX alerts_by_time ON alerts (time_us);
CREATE INDEX alerts_by_sid ON alerts (sid, time_us);
CREATE INDEX alerts_by_src_ip ON alerts (src_ip, time_us);
CREATE INDEX alerts_by_dest_ip ON alerts (dest_ip, time_us);
CREATE INDEX alerts_by_community_id ON alerts (community_id);
CREATE VIEW alert_log AS
    SELECT id, strftime('%Y-%m-%dT%H:%M:%S', time_us / 1000000, 'unixepoch')
        || printf('.%06dZ', time_us % 1000000) AS time,
        sensor, action, severity, sid, signature, proto, src_ip, src_port, dest_ip, dest_port
    FROM alerts;
PRAGMA application_id = 0x4e494453;
PRAGMA user_version = 1;
INSERT INTO alerts VALUES (
    41, 1700000000000001, 'first', '10.0.0.1', 5, '10.0.0.2', 9, 'UDP', NULL, 7, NULL, 'allowed',
    1, 99, 2, 'old', '', 3,
    '{"timestamp":"2023-11-14T22:13:20.000001+0000","flow_id":7,"event_type":"alert","src_ip":"10.0.0.1","src_port":5,"dest_ip":"10.0.0.2","dest_port":9,"proto":"UDP","alert":{"action":"allowed","gid":1,"signature_id":99,"rev":2,"signature":"old","category":"","severity":3},"host":"first"}'
);
