-- A store as format 1 was written. Later releases must open it; never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE bests (case_id INTEGER PRIMARY KEY REFERENCES cases, data BLOB NOT NULL);
INSERT INTO "bests" VALUES(1,X'74617267657420747269706C65203D202261617263683634220A0A646566696E652066703132382040662866703132382025613029207B0A2020257630203D2063616C6C20667031323820406C6C766D2E6D6178696D756D2E66313238286670313238202561302C20667031323820256130290A2020726574206670313238202576300A7D0A0A6465636C61726520667031323820406C6C766D2E6D6178696D756D2E663132382866703132382C206670313238290A');
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    profile INTEGER NOT NULL REFERENCES profiles,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'new',  -- or failing, not-reproducing, unreadable
    reason TEXT NOT NULL DEFAULT '',
    key TEXT,  -- the failure's identity, which is its bucket
    failure TEXT,  -- JSON
    reduction TEXT NOT NULL DEFAULT 'unwanted',  -- or queued, done, cancelled
    export TEXT NOT NULL DEFAULT 'unwanted',  -- or queued, done
    best_digest TEXT,
    best_size INTEGER,
    instructions INTEGER,  -- set once the reduction is done
    timeline TEXT NOT NULL DEFAULT '[]',  -- JSON: pairs of seconds and bytes
    result TEXT  -- JSON
);
INSERT INTO "cases" VALUES(1,1,'d5792908868b4c25f65ce751c58eac2db71878b26dbd583b5eea299d510ec6a2',518,'failing','','assertion|(TLI.getTypeAction(*DAG.getContext(), Op.getValueType()) == TargetLowering::TypeLegal || Op.getOpcode() == ISD::TargetConstant || Op.getOpcode() == ISD::Register) && "Unexpected illegal type!"|LegalizeDAG.cpp:986|AArch64 Instruction Selection','{"kind": "assertion", "message": "(TLI.getTypeAction(*DAG.getContext(), Op.getValueType()) == TargetLowering::TypeLegal || Op.getOpcode() == ISD::TargetConstant || Op.getOpcode() == ISD::Register) && \"Unexpected illegal type!\"", "location": "LegalizeDAG.cpp:986", "pass_name": "AArch64 Instruction Selection", "site": []}','done','done','624e56d4fb0a66e86bcb29760c12f70ee275c043e4f47ef71c6cf6d30b7470e6',182,2,'[[0.0, 518], [0.054, 503], [0.081, 400], [0.105, 324], [0.14, 243], [0.166, 235], [0.188, 225], [0.228, 200], [0.27, 188], [0.283, 182], [0.321, 182]]','{"compiler": ["Embedded", {"mtriple": "aarch64", "mcpu": "", "mattr": "", "opt": 2, "global_isel": false}], "before": {"bytes": 518, "functions": 1, "instructions": 9}, "after": {"bytes": 182, "functions": 1, "instructions": 2}, "seconds": 0.3209540539992304, "tests": 55, "ending": "finished", "failure_rate": 1.0, "pass_errors": {}}');
CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO "contents" VALUES('d5792908868b4c25f65ce751c58eac2db71878b26dbd583b5eea299d510ec6a2',X'74617267657420747269706C65203D202261617263683634220A0A40636F756E746572203D20676C6F62616C2069333220300A0A646566696E652066703132382040636F6D707574652866703132382025782C2066703132382025792C2069333220256E29207B0A73746172743A0A202025646F75626C6564203D20616464206E73772069333220256E2C20256E0A202073746F7265206933322025646F75626C65642C207074722040636F756E7465722C20616C69676E20340A2020256C6172676572203D2063616C6C20667031323820406C6C766D2E6D6178696D756D2E663132382866703132382025782C206670313238202579290A202025706F736974697665203D2069636D70207367742069333220256E2C20300A202062722069312025706F7369746976652C206C6162656C20256D6F72652C206C6162656C2025646F6E650A0A6D6F72653A0A20202573756D203D206661646420667031323820256C61726765722C2025790A20206272206C6162656C2025646F6E650A0A646F6E653A0A202025726573756C74203D20706869206670313238205B20256C61726765722C20257374617274205D2C205B202573756D2C20256D6F7265205D0A20207265742066703132382025726573756C740A7D0A0A6465636C61726520667031323820406C6C766D2E6D6178696D756D2E663132382866703132382C206670313238290A');
CREATE TABLE exports (
    case_id INTEGER NOT NULL REFERENCES cases,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (case_id, name)
);
INSERT INTO "exports" VALUES(1,'test.ll',X'3B2052554E3A206C6C63202D6D747269706C653D61617263683634203C2025730A0A3B20436865636B2074686174207468697320636F6D70696C65732E0A0A74617267657420747269706C65203D202261617263683634220A0A646566696E652066703132382040662866703132382025613029207B0A2020257630203D2063616C6C20667031323820406C6C766D2E6D6178696D756D2E66313238286670313238202561302C20667031323820256130290A2020726574206670313238202576300A7D0A0A6465636C61726520667031323820406C6C766D2E6D6178696D756D2E663132382866703132382C206670313238290A');
CREATE TABLE folders (path TEXT PRIMARY KEY);
INSERT INTO "folders" VALUES('assertion-legalizedag-cpp-986-32fe2b');
CREATE TABLE members (
    scope INTEGER NOT NULL,
    origin TEXT NOT NULL,  -- input or finding
    place BLOB NOT NULL,  -- what makes it this member: an absolute path, a job's number or a failure's key
    name BLOB NOT NULL,
    case_id INTEGER NOT NULL REFERENCES cases,
    PRIMARY KEY (scope, origin, place)
);
INSERT INTO "members" VALUES(1,'input',X'2F696E2F61',X'696E2F61',1);
CREATE TABLE profiles (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE);
INSERT INTO "profiles" VALUES(1,'{"build": "llvmlite-0.50.0-Linux-x86_64", "compiler": ["Embedded", {"global_isel": false, "mattr": "", "mcpu": "", "mtriple": "", "opt": 2}], "match": "", "memory_limit": null, "ok_on": [], "ok_with": [], "oracle": {"description": "Whatever crash or hang the input shows", "forms": [{"cycle": 0, "frame": "", "kind": ["assertion", "unreachable", "fatal", "signal", "overflow", "sanitizer", "hang", "memory"], "message": "", "not_frame": "", "pass_name": "", "unnamed": false}], "name": "auto", "targets": []}, "passes": [], "skip_passes": [], "time_limit": null, "timeout": null, "untrusted": false}');
CREATE INDEX cases_by_content ON cases (digest, profile);
CREATE INDEX cases_by_status ON cases (status);
CREATE INDEX cases_by_reduction ON cases (reduction);
CREATE INDEX cases_by_export ON cases (export);
CREATE INDEX cases_by_key ON cases (key);
CREATE INDEX members_by_case ON members (case_id);
COMMIT;
PRAGMA user_version = 1;
