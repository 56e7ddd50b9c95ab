-- A run as format 1 stores it. Never regenerate this file.
PRAGMA application_id = 1397771084;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE blocks (id TEXT PRIMARY KEY, basis TEXT, metrics TEXT, series BLOB);
INSERT INTO "blocks" VALUES('d0db8b01b547e0ca3063c9c6','spiked version=1 seed=0 streams=bb7cbb3fb865d5f4','success recall overlap objective eigenvalue seconds sdp_value sdp_lambda1 sdp_rank sdp_gap sdp_distance overlap_bound',X'7801AD8E310AC3301004FB3C63EBC39C9D2AFA8A717112E72014246129A430FABBCF7F48B3B0CCC0EE8AD041009DF0DA05EE393121C12D846C692597D8140E6FF9B616259B5EE16623ADC67493FD231D83CEB13D56F8A324BD2596E515549983ECA27EFECF066AF9E961CF261EDB050E8B3710');
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, block TEXT, first INTEGER, size INTEGER, data BLOB, UNIQUE (block, first, size)
);
INSERT INTO "chunks" VALUES(1,'d0db8b01b547e0ca3063c9c6',1,1,X'7801636000810FF6600A4EC0F83FEA39C2576AB084BD83CAFFA89FD0E0FFD3C881C501A2F4477D998F7269C34E66381F289EBBEAB0225C3D4C1D6D6988E940D2213ADA4047C1504741292C31A734D5B5A828BFC84A212F5F21A734395B29361600BE943015');
INSERT INTO "chunks" VALUES(2,'d0db8b01b547e0ca3063c9c6',0,1,X'7801636000810FF6600A4EC0F83FEAB7699E56FAF3E73D54FE47FD9510910DD27EE20E10A53FEAAFA2F181E23D2249FE70F53075B4A521A6034987E868031D05431D05A5B0C49CD254D7A2A2FC222B85BC7C859CD2E46CA5D85800BCFA311B');
INSERT INTO "chunks" VALUES(3,'d0db8b01b547e0ca3063c9c6',2,1,X'7801636000810FF6600A4EC0F83FEAEF1DE40AAC5BFD0E2AFFA37ED26A35D6CBE1FC0E10A53FEAFD8BD61B2FB6E383F381E26BDEB8A9C2D5C3D4D19686980E241DA2A30D74140C751494C212734A535D8B8AF28BAC14F2F215724A93B395626301E84A3185');
CREATE TABLE revisions (
    started REAL, preset_name TEXT, title TEXT, kind TEXT, trials INTEGER,
    seed INTEGER, fingerprint TEXT, basis TEXT, versions TEXT, plugins TEXT, preset TEXT, attachments TEXT
);
INSERT INTO "revisions" VALUES(1.79890006986488556863e+09,'small','','spiked',3,0,'699184aeaff83c007b6552af','spiked version=1 seed=0 streams=bb7cbb3fb865d5f4','{"spikelab": "0.1.0", "python": "3.11.7", "numpy": "2.4.6", "scipy": "1.17.1"}','[{"name": "broken", "help": "Always fails.", "metrics": ["success", "recall", "overlap", "objective", "seconds"], "source_hash": "0a29cee00cafaeb1", "source_file": "", "options": [{"name": "power", "kind": "real", "help": "Passed to broken.", "default": 2.0, "required": false, "low": -Infinity, "high": Infinity, "above_low": false, "infinite": true, "at_most": "", "choices": [], "variable": "", "only_if": null, "unless": ""}]}]','trials = 3

[model]
kind = "spiked"
n = 20
p = 10
k = 2
beta = 3

[[estimators]]
name = "ct"

[[estimators]]
name = "broken"
','{}');
CREATE TABLE state (name TEXT, status TEXT, started REAL, done INTEGER, total INTEGER, seconds_left REAL);
INSERT INTO "state" VALUES('','finished',1798900069.9,6,6,NULL);
COMMIT;
