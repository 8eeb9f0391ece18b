SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA differ_state;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE differ_state.alerts (
    job text NOT NULL,
    trouble text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE differ_state.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    who text NOT NULL,
    action text NOT NULL,
    job text,
    detail text
);
CREATE SEQUENCE differ_state.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE differ_state.audit_id_seq OWNED BY differ_state.audit.id;
CREATE TABLE differ_state.credentials (
    id text NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    role text,
    label text,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    digest text NOT NULL
);
CREATE TABLE differ_state.differ_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE differ_state.earlier_values (
    subject text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    as_of timestamp with time zone NOT NULL
);
CREATE TABLE differ_state.hold_versions (
    subject text NOT NULL,
    version text NOT NULL
);
CREATE TABLE differ_state.holds (
    subject text NOT NULL,
    key text NOT NULL,
    term text,
    campus text,
    reason text NOT NULL,
    fields text NOT NULL,
    digest text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE differ_state.jobs (
    name text NOT NULL,
    type text NOT NULL,
    digest text NOT NULL,
    superseded text NOT NULL,
    schedules text NOT NULL,
    fired timestamp with time zone,
    retired_at timestamp with time zone
);
CREATE TABLE differ_state.login_attempts (
    id bigint NOT NULL,
    name text NOT NULL,
    address text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE SEQUENCE differ_state.login_attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE differ_state.login_attempts_id_seq OWNED BY differ_state.login_attempts.id;
CREATE TABLE differ_state.outbox (
    "position" bigint NOT NULL,
    id text NOT NULL,
    channel text NOT NULL,
    job text NOT NULL,
    destination text NOT NULL,
    lane text NOT NULL,
    payload text NOT NULL,
    status text NOT NULL,
    batch text,
    created double precision NOT NULL,
    due double precision NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    error text
);
CREATE SEQUENCE differ_state.outbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE differ_state.outbox_position_seq OWNED BY differ_state.outbox."position";
CREATE TABLE differ_state.records (
    id bigint NOT NULL,
    run_id text NOT NULL,
    subject text,
    key text NOT NULL,
    outcome text NOT NULL,
    message text,
    fields text
);
CREATE SEQUENCE differ_state.records_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE differ_state.records_id_seq OWNED BY differ_state.records.id;
CREATE TABLE differ_state.runs (
    id text NOT NULL,
    job text NOT NULL,
    type text NOT NULL,
    status text NOT NULL,
    trigger text NOT NULL,
    schedules text NOT NULL,
    requested_by text,
    server text,
    scheduled_for timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    parameters text NOT NULL,
    options text NOT NULL,
    counts text NOT NULL,
    message text,
    result text,
    progress text,
    idle boolean NOT NULL,
    parent text,
    retry integer NOT NULL,
    crashes integer NOT NULL,
    deliver_at timestamp with time zone
);
CREATE TABLE differ_state.saved_filters (
    owner text NOT NULL,
    name text NOT NULL,
    query text NOT NULL
);
CREATE TABLE differ_state.servers (
    id text NOT NULL,
    kind text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    lock_file text,
    started_at timestamp with time zone NOT NULL,
    heartbeat timestamp with time zone NOT NULL,
    timeout double precision NOT NULL,
    definitions text,
    problems text,
    reloaded bigint NOT NULL
);
CREATE TABLE differ_state.signals (
    name text NOT NULL,
    count bigint NOT NULL
);
CREATE TABLE differ_state.standing (
    id bigint NOT NULL,
    job text NOT NULL,
    digest bigint NOT NULL,
    key text NOT NULL,
    outcome text NOT NULL,
    message text,
    fields text,
    since bigint NOT NULL,
    until bigint
);
CREATE SEQUENCE differ_state.standing_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE differ_state.standing_id_seq OWNED BY differ_state.standing.id;
CREATE TABLE differ_state.stored_jobs (
    name text NOT NULL,
    kind text NOT NULL,
    definition text NOT NULL
);
CREATE TABLE differ_state.switches (
    job text NOT NULL,
    schedule text NOT NULL,
    active boolean NOT NULL,
    declared boolean NOT NULL,
    until timestamp with time zone,
    at timestamp with time zone NOT NULL,
    who text NOT NULL
);
CREATE TABLE differ_state.tallies (
    start timestamp with time zone NOT NULL,
    succeeded bigint NOT NULL,
    troubled bigint NOT NULL,
    failed bigint NOT NULL,
    changes bigint NOT NULL
);
CREATE TABLE differ_state.users (
    name text NOT NULL,
    role text NOT NULL,
    email text,
    created_at timestamp with time zone NOT NULL,
    password_hash text NOT NULL
);
ALTER TABLE ONLY differ_state.audit ALTER COLUMN id SET DEFAULT nextval('differ_state.audit_id_seq'::regclass);
ALTER TABLE ONLY differ_state.login_attempts ALTER COLUMN id SET DEFAULT nextval('differ_state.login_attempts_id_seq'::regclass);
ALTER TABLE ONLY differ_state.outbox ALTER COLUMN "position" SET DEFAULT nextval('differ_state.outbox_position_seq'::regclass);
ALTER TABLE ONLY differ_state.records ALTER COLUMN id SET DEFAULT nextval('differ_state.records_id_seq'::regclass);
ALTER TABLE ONLY differ_state.standing ALTER COLUMN id SET DEFAULT nextval('differ_state.standing_id_seq'::regclass);
INSERT INTO differ_state.audit VALUES
	(1, '2027-01-02 08:30:11.184107+00', 'tester', 'run', 'seed', 'run 1mbarahqgs40f8ef'),
	(2, '2027-01-02 08:30:11.98513+00', 'tester', 'run', 'seed', 'run 1mbarajgh4kqkcz8');
INSERT INTO differ_state.differ_version VALUES
	('0004');
INSERT INTO differ_state.earlier_values VALUES
	('272e5e2ce559f050', '1', '{"protected":{"\"Ng, Al\"":{"teachers.office":"A"},"F":{"exams.room":"A"},"F #2":{"exams.room":"B"},"Oz":{"teachers.office":"A"},"id 1":{"meetings.room_id":"Old Hall 1"},"id 2":{"meetings.room_id":"Old Hall 1"}}}', '2027-01-02 08:30:11.359509+00'),
	('272e5e2ce559f050', '2', '{"protected":{"F":{"exams.room":"A"},"F #2":{"exams.room":"B"},"Oz":{"teachers.office":"A"},"id 3":{"meetings.room_id":"Old Hall 1"},"id 4":{"meetings.room_id":"Old Hall 1"}}}', '2027-01-02 08:30:11.359509+00'),
	('272e5e2ce559f050', '3', '{"protected":{"id 5":{"meetings.room_id":"Old Hall 1"},"id 6":{"meetings.room_id":"Old Hall 1"}}}', '2027-01-02 08:30:11.359509+00'),
	('272e5e2ce559f050', '4', '{"protected":{"id 7":{"meetings.room_id":"Old Hall 1"},"id 8":{"meetings.room_id":"Old Hall 1"}}}', '2027-01-02 08:30:11.359509+00'),
	('272e5e2ce559f050', '5', '{"protected":{"id 10":{"meetings.room_id":"Old Hall 1"},"id 9":{"meetings.room_id":"Old Hall 1"}}}', '2027-01-02 08:30:11.359509+00');
INSERT INTO differ_state.hold_versions VALUES
	('272e5e2ce559f050', 'fa049c66cd5eb564');
INSERT INTO differ_state.holds VALUES
	('272e5e2ce559f050', '3', NULL, NULL, '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]', 'a1205b35f862abef6299	meetings', '2027-01-02 08:30:12.183803+00'),
	('272e5e2ce559f050', '4', NULL, NULL, '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]', 'f6a1449c371a4c2272a9	meetings', '2027-01-02 08:30:12.183803+00'),
	('272e5e2ce559f050', '5', NULL, NULL, '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]', '34566966a3aed0a147e8	meetings', '2027-01-02 08:30:12.183803+00');
INSERT INTO differ_state.records VALUES
	(1, '1mbarahqgs40f8ef', '272e5e2ce559f050', '1', 'inserted', NULL, '[["crn",null,"1",null],["title",null,"Art",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"],["exams.day",null,"F","new"],["exams.room",null,"A","new"],["exams.day",null,"F","new"],["exams.room",null,"B","new"],["teachers.person",null,"Ng, Al","\"Ng, Al\""],["teachers.office",null,"A","\"Ng, Al\""],["teachers.person",null,"Oz","Oz"],["teachers.office",null,"A","Oz"]]'),
	(2, '1mbarahqgs40f8ef', '272e5e2ce559f050', '2', 'inserted', NULL, '[["crn",null,"2",null],["title",null,"Botany",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"],["exams.day",null,"F","new"],["exams.room",null,"A","new"],["exams.day",null,"F","new"],["exams.room",null,"B","new"],["teachers.person",null,"Oz","Oz"],["teachers.office",null,"A","Oz"]]'),
	(3, '1mbarahqgs40f8ef', '272e5e2ce559f050', '3', 'inserted', NULL, '[["crn",null,"3",null],["title",null,"Civics",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]'),
	(4, '1mbarahqgs40f8ef', '272e5e2ce559f050', '4', 'inserted', NULL, '[["crn",null,"4",null],["title",null,"Drama",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]'),
	(5, '1mbarahqgs40f8ef', '272e5e2ce559f050', '5', 'inserted', NULL, '[["crn",null,"5",null],["title",null,"Ethics",null],["meetings.day",null,"M","new"],["meetings.room_id",null,"Old Hall 1","new"],["meetings.day",null,"W","new"],["meetings.room_id",null,"Old Hall 1","new"]]'),
	(6, '1mbarajgh4kqkcz8', '272e5e2ce559f050', '1', 'protected', NULL, '[["meetings.room_id","Annex 3","Old Hall 1","id 1"],["exams.room","Local","A","F"],["teachers.office","Local","A","\"Ng, Al\""]]'),
	(7, '1mbarajgh4kqkcz8', '272e5e2ce559f050', '3', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]'),
	(8, '1mbarajgh4kqkcz8', '272e5e2ce559f050', '4', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]'),
	(9, '1mbarajgh4kqkcz8', '272e5e2ce559f050', '5', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]');
INSERT INTO differ_state.runs VALUES
	('1mbarahqgs40f8ef', 'seed', 'batch', 'success', 'manual', '[]', 'tester', NULL, '2027-01-02 08:30:11.184107+00', '2027-01-02 08:30:11.245034+00', '2027-01-02 08:30:11.388414+00', '{}', '{}', '{"inserted":5,"updated":0,"removed":0,"missing":0,"rejected":0,"held":0}', NULL, '"Full comparison of 5 records."', NULL, false, NULL, 0, 0, NULL),
	('1mbarajgh4kqkcz8', 'seed', 'batch', 'completed_with_errors', 'manual', '[]', 'tester', NULL, '2027-01-02 08:30:11.98513+00', '2027-01-02 08:30:12.047717+00', '2027-01-02 08:30:12.193574+00', '{}', '{}', '{"inserted":0,"updated":0,"removed":0,"missing":0,"rejected":0,"held":3}', 'Held for approval: 3 of 10 meeting rows would be removed. 3 records held: see `differ holds seed`, then `differ approve seed`.', '"Full comparison of 5 records."', NULL, false, NULL, 0, 0, NULL);
INSERT INTO differ_state.standing VALUES
	(1, 'seed', -6743495425762112661, '3', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 6"],["meetings.room_id","Old Hall 1",null,"id 6"]]', 1798878612192561, NULL),
	(2, 'seed', 1985124183944687994, '4', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 8"],["meetings.room_id","Old Hall 1",null,"id 8"]]', 1798878612192561, NULL),
	(3, 'seed', 3886564629902868105, '5', 'held', '3 of 10 meeting rows would be removed', '[["meetings.day","W",null,"id 10"],["meetings.room_id","Old Hall 1",null,"id 10"]]', 1798878612192561, NULL);
SELECT pg_catalog.setval('differ_state.audit_id_seq', 2, true);
SELECT pg_catalog.setval('differ_state.login_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('differ_state.outbox_position_seq', 1, false);
SELECT pg_catalog.setval('differ_state.records_id_seq', 9, true);
SELECT pg_catalog.setval('differ_state.standing_id_seq', 3, true);
ALTER TABLE ONLY differ_state.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (job, trouble);
ALTER TABLE ONLY differ_state.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.credentials
    ADD CONSTRAINT credentials_digest_key UNIQUE (digest);
ALTER TABLE ONLY differ_state.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.differ_version
    ADD CONSTRAINT differ_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY differ_state.earlier_values
    ADD CONSTRAINT earlier_values_pkey PRIMARY KEY (subject, key);
ALTER TABLE ONLY differ_state.hold_versions
    ADD CONSTRAINT hold_versions_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY differ_state.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (subject, key);
ALTER TABLE ONLY differ_state.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (name);
ALTER TABLE ONLY differ_state.login_attempts
    ADD CONSTRAINT login_attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY differ_state.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.saved_filters
    ADD CONSTRAINT saved_filters_pkey PRIMARY KEY (owner, name);
ALTER TABLE ONLY differ_state.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (name);
ALTER TABLE ONLY differ_state.standing
    ADD CONSTRAINT standing_pkey PRIMARY KEY (id);
ALTER TABLE ONLY differ_state.stored_jobs
    ADD CONSTRAINT stored_jobs_pkey PRIMARY KEY (name, kind);
ALTER TABLE ONLY differ_state.switches
    ADD CONSTRAINT switches_pkey PRIMARY KEY (job, schedule);
ALTER TABLE ONLY differ_state.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (start);
ALTER TABLE ONLY differ_state.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (name);
CREATE INDEX audit_by_job ON differ_state.audit USING btree (job, id);
CREATE INDEX outbox_by_due ON differ_state.outbox USING btree (status, channel, due, "position");
CREATE UNIQUE INDEX outbox_by_id ON differ_state.outbox USING btree (id);
CREATE INDEX outbox_by_lane ON differ_state.outbox USING btree (lane, "position");
CREATE INDEX records_by_key ON differ_state.records USING btree (key) WHERE (subject IS NOT NULL);
CREATE INDEX records_by_run ON differ_state.records USING btree (run_id, id);
CREATE INDEX runs_by_job ON differ_state.runs USING btree (job, scheduled_for, id);
CREATE INDEX runs_by_job_and_status ON differ_state.runs USING btree (job, status, scheduled_for, id);
CREATE INDEX runs_by_requester ON differ_state.runs USING btree (status, scheduled_for, id, requested_by) WHERE (requested_by IS NOT NULL);
CREATE INDEX runs_by_status ON differ_state.runs USING btree (status, scheduled_for, id);
CREATE INDEX runs_by_time ON differ_state.runs USING btree (scheduled_for, id);
CREATE INDEX runs_by_type ON differ_state.runs USING btree (type, status, scheduled_for, id, job);
CREATE UNIQUE INDEX runs_one_an_instant ON differ_state.runs USING btree (job, scheduled_for) WHERE (trigger = 'schedule'::text);
CREATE UNIQUE INDEX runs_one_at_a_time ON differ_state.runs USING btree (job) WHERE (status = ANY (ARRAY['processing'::text, 'stopping'::text]));
CREATE INDEX runs_to_deliver ON differ_state.runs USING btree (deliver_at) WHERE (deliver_at IS NOT NULL);
CREATE INDEX standing_by_job ON differ_state.standing USING btree (job, until, digest);
ALTER TABLE ONLY differ_state.credentials
    ADD CONSTRAINT credentials_owner_fkey FOREIGN KEY (owner) REFERENCES differ_state.users(name) ON DELETE CASCADE;
ALTER TABLE ONLY differ_state.saved_filters
    ADD CONSTRAINT saved_filters_owner_fkey FOREIGN KEY (owner) REFERENCES differ_state.users(name) ON DELETE CASCADE;
