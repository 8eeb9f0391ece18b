BEGIN TRANSACTION;
CREATE TABLE alerts (
	job TEXT NOT NULL, 
	trouble TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (job, trouble)
);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	who TEXT NOT NULL, 
	action TEXT NOT NULL, 
	job TEXT, 
	detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'2027-01-02 08:30:08.882486','tester','run','seed','run 1mbaraffjajjk0q4');
INSERT INTO "audit" VALUES(2,'2027-01-02 08:30:09.718233','tester','run','seed','run 1mbarag9pqm7171w');
CREATE TABLE credentials (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	role TEXT, 
	label TEXT, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	digest TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(owner) REFERENCES users (name) ON DELETE CASCADE, 
	UNIQUE (digest)
);
CREATE TABLE differ_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT differ_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "differ_version" VALUES('0004');
CREATE TABLE earlier_values (
	subject TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	as_of DATETIME NOT NULL, 
	PRIMARY KEY (subject, "key")
)
 WITHOUT ROWID

;
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','1','{"protected":{"\"Ng, Al\"":{"teachers.office":"A"},"F":{"exams.room":"A"},"F #2":{"exams.room":"B"},"Oz":{"teachers.office":"A"},"id 1":{"meetings.room_id":"Old Hall 1"},"id 2":{"meetings.room_id":"Old Hall 1"}}}','2027-01-02 08:30:09.169030');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','2','{"protected":{"F":{"exams.room":"A"},"F #2":{"exams.room":"B"},"Oz":{"teachers.office":"A"},"id 3":{"meetings.room_id":"Old Hall 1"},"id 4":{"meetings.room_id":"Old Hall 1"}}}','2027-01-02 08:30:09.169030');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','3','{"protected":{"id 5":{"meetings.room_id":"Old Hall 1"},"id 6":{"meetings.room_id":"Old Hall 1"}}}','2027-01-02 08:30:09.169030');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','4','{"protected":{"id 7":{"meetings.room_id":"Old Hall 1"},"id 8":{"meetings.room_id":"Old Hall 1"}}}','2027-01-02 08:30:09.169030');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','5','{"protected":{"id 10":{"meetings.room_id":"Old Hall 1"},"id 9":{"meetings.room_id":"Old Hall 1"}}}','2027-01-02 08:30:09.169030');
CREATE TABLE hold_versions (
	subject TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (subject)
);
INSERT INTO "hold_versions" VALUES('272e5e2ce559f050','f4b096a3e0af1215');
CREATE TABLE holds (
	subject TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	term TEXT, 
	campus TEXT, 
	reason TEXT NOT NULL, 
	fields TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (subject, "key")
);
INSERT INTO "holds" VALUES('272e5e2ce559f050','3',NULL,NULL,'3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]','a1205b35f862abef6299	meetings','2027-01-02 08:30:09.911424');
INSERT INTO "holds" VALUES('272e5e2ce559f050','4',NULL,NULL,'3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]','f6a1449c371a4c2272a9	meetings','2027-01-02 08:30:09.911424');
INSERT INTO "holds" VALUES('272e5e2ce559f050','5',NULL,NULL,'3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]','34566966a3aed0a147e8	meetings','2027-01-02 08:30:09.911424');
CREATE TABLE jobs (
	name TEXT NOT NULL, 
	type TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	superseded TEXT NOT NULL, 
	schedules TEXT NOT NULL, 
	fired DATETIME, 
	retired_at DATETIME, 
	PRIMARY KEY (name)
);
CREATE TABLE login_attempts (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	address TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE outbox (
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	job TEXT NOT NULL, 
	destination TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	status TEXT NOT NULL, 
	batch TEXT, 
	created FLOAT NOT NULL, 
	due FLOAT NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	error TEXT, 
	PRIMARY KEY (position)
);
CREATE TABLE records (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	subject TEXT, 
	"key" TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	message TEXT, 
	fields TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "records" VALUES(1,'1mbaraffjajjk0q4','272e5e2ce559f050','1','inserted',NULL,'[["crn",null,"1",null],["title",null,"Art",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"],["exams.day",null,"F","new"],["exams.room",null,"A","new"],["exams.day",null,"F","new"],["exams.room",null,"B","new"],["teachers.person",null,"Ng, Al","\"Ng, Al\""],["teachers.office",null,"A","\"Ng, Al\""],["teachers.person",null,"Oz","Oz"],["teachers.office",null,"A","Oz"]]');
INSERT INTO "records" VALUES(2,'1mbaraffjajjk0q4','272e5e2ce559f050','2','inserted',NULL,'[["crn",null,"2",null],["title",null,"Botany",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"],["exams.day",null,"F","new"],["exams.room",null,"A","new"],["exams.day",null,"F","new"],["exams.room",null,"B","new"],["teachers.person",null,"Oz","Oz"],["teachers.office",null,"A","Oz"]]');
INSERT INTO "records" VALUES(3,'1mbaraffjajjk0q4','272e5e2ce559f050','3','inserted',NULL,'[["crn",null,"3",null],["title",null,"Civics",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]');
INSERT INTO "records" VALUES(4,'1mbaraffjajjk0q4','272e5e2ce559f050','4','inserted',NULL,'[["crn",null,"4",null],["title",null,"Drama",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]');
INSERT INTO "records" VALUES(5,'1mbaraffjajjk0q4','272e5e2ce559f050','5','inserted',NULL,'[["crn",null,"5",null],["title",null,"Ethics",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]');
INSERT INTO "records" VALUES(6,'1mbarag9pqm7171w','272e5e2ce559f050','1','protected',NULL,'[["meetings.room_id","Annex 3","Old Hall 1","id 1"],["exams.room","Local","A","F"],["teachers.office","Local","A","\"Ng, Al\""]]');
INSERT INTO "records" VALUES(7,'1mbarag9pqm7171w','272e5e2ce559f050','3','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]');
INSERT INTO "records" VALUES(8,'1mbarag9pqm7171w','272e5e2ce559f050','4','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]');
INSERT INTO "records" VALUES(9,'1mbarag9pqm7171w','272e5e2ce559f050','5','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]');
CREATE TABLE runs (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	type TEXT NOT NULL, 
	status TEXT NOT NULL, 
	"trigger" TEXT NOT NULL, 
	schedules TEXT NOT NULL, 
	requested_by TEXT, 
	server TEXT, 
	scheduled_for DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	parameters TEXT NOT NULL, 
	options TEXT NOT NULL, 
	counts TEXT NOT NULL, 
	message TEXT, 
	result TEXT, 
	progress TEXT, 
	idle BOOLEAN NOT NULL, 
	parent TEXT, 
	retry INTEGER NOT NULL, 
	crashes INTEGER NOT NULL, 
	deliver_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('1mbaraffjajjk0q4','seed','batch','success','manual','[]','tester',NULL,'2027-01-02 08:30:08.882486','2027-01-02 08:30:09.051992','2027-01-02 08:30:09.198221','{}','{}','{"inserted":5,"updated":0,"removed":0,"missing":0,"rejected":0,"held":0}',NULL,'"Full comparison of 5 records."',NULL,0,NULL,0,0,NULL);
INSERT INTO "runs" VALUES('1mbarag9pqm7171w','seed','batch','completed_with_errors','manual','[]','tester',NULL,'2027-01-02 08:30:09.718233','2027-01-02 08:30:09.775353','2027-01-02 08:30:09.917180','{}','{}','{"inserted":0,"updated":0,"removed":0,"missing":0,"rejected":0,"held":3}','Held for approval: 3 of 10 meeting rows would be removed. 3 records held: see `differ holds seed`, then `differ approve seed`.','"Full comparison of 5 records."',NULL,0,NULL,0,0,NULL);
CREATE TABLE saved_filters (
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	"query" TEXT NOT NULL, 
	PRIMARY KEY (owner, name), 
	FOREIGN KEY(owner) REFERENCES users (name) ON DELETE CASCADE
);
CREATE TABLE servers (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	lock_file TEXT, 
	started_at DATETIME NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	timeout FLOAT NOT NULL, 
	definitions TEXT, 
	problems TEXT, 
	reloaded BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signals (
	name TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE standing (
	id INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	digest BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	message TEXT, 
	fields TEXT, 
	since BIGINT NOT NULL, 
	until BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "standing" VALUES(1,'seed',-6743495425762112661,'3','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]',1798878609916652,NULL);
INSERT INTO "standing" VALUES(2,'seed',1985124183944687994,'4','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]',1798878609916652,NULL);
INSERT INTO "standing" VALUES(3,'seed',3886564629902868105,'5','held','3 of 10 meeting rows would be removed','[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]',1798878609916652,NULL);
CREATE TABLE stored_jobs (
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	PRIMARY KEY (name, kind)
);
CREATE TABLE switches (
	job TEXT NOT NULL, 
	schedule TEXT NOT NULL, 
	active BOOLEAN NOT NULL, 
	declared BOOLEAN NOT NULL, 
	until DATETIME, 
	at DATETIME NOT NULL, 
	who TEXT NOT NULL, 
	PRIMARY KEY (job, schedule)
);
CREATE TABLE tallies (
	start DATETIME NOT NULL, 
	succeeded BIGINT NOT NULL, 
	troubled BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	changes BIGINT NOT NULL, 
	PRIMARY KEY (start)
);
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	email TEXT, 
	created_at DATETIME NOT NULL, 
	password_hash TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE UNIQUE INDEX runs_one_an_instant ON runs (job, scheduled_for) WHERE trigger = 'schedule';
CREATE UNIQUE INDEX runs_one_at_a_time ON runs (job) WHERE status in ('processing', 'stopping');
CREATE INDEX runs_to_deliver ON runs (deliver_at) WHERE deliver_at is not null;
CREATE INDEX runs_by_time ON runs (scheduled_for, id);
CREATE INDEX runs_by_job ON runs (job, scheduled_for, id);
CREATE INDEX runs_by_job_and_status ON runs (job, status, scheduled_for, id);
CREATE INDEX runs_by_status ON runs (status, scheduled_for, id);
CREATE INDEX runs_by_type ON runs (type, status, scheduled_for, id, job);
CREATE INDEX runs_by_requester ON runs (status, scheduled_for, id, requested_by) WHERE requested_by is not null;
CREATE INDEX records_by_run ON records (run_id, id);
CREATE INDEX records_by_key ON records ("key") WHERE subject is not null;
CREATE INDEX audit_by_job ON audit (job, id);
CREATE INDEX standing_by_job ON standing (job, until, digest);
CREATE UNIQUE INDEX outbox_by_id ON outbox (id);
CREATE INDEX outbox_by_due ON outbox (status, channel, due, position);
CREATE INDEX outbox_by_lane ON outbox (lane, position);
COMMIT;
