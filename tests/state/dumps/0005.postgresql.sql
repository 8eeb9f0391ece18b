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
    retired_at timestamp with time zone,
    reconciled_at timestamp with time zone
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
    error text,
    recipients text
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
    deliver_at timestamp with time zone,
    kind text DEFAULT 'whole'::text NOT NULL,
    resumes text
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
CREATE TABLE differ_state.steps (
    work text NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);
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
INSERT INTO differ_state.alerts VALUES
	('seed', 'held', '2027-01-02 07:15:08.23858+00'),
	('seed', 'errors', '2027-01-02 07:15:08.23858+00');
INSERT INTO differ_state.audit VALUES
	(1, '2027-01-02 07:15:07.12984+00', 'tester', 'run', 'seed', 'run 1mbam137s86vpe6y'),
	(2, '2027-01-02 07:15:08.003779+00', 'tester', 'run', 'seed', 'run 1mbam14336qepqc9'),
	(3, '2027-01-02 07:15:08.980567+00', 'tester', 'disable', 'live', 'schedule never until 2099-01-01T00:00:00+00:00'),
	(4, '2027-01-02 07:15:09.576745+00', 'tester', 'submit', 'seed', 'run 1mbam15m8x8ybdmx'),
	(5, '2027-01-02 07:15:10.236132+00', 'tester', 'add user', NULL, 'registrar as operator'),
	(6, '2027-01-02 07:15:10.719782+00', 'tester', 'add token', NULL, 'e4e408b7 for registrar');
INSERT INTO differ_state.credentials VALUES
	('e4e408b7', 'registrar', 'token', NULL, 'Monitoring', '2027-01-02 07:15:10.716599+00', NULL, 'e268982550fc274846f02c47c9ea8e7b7039b3cd4be58fc867baf9872f0704bf');
INSERT INTO differ_state.differ_version VALUES
	('0005');
INSERT INTO differ_state.earlier_values VALUES
	('272e5e2ce559f050', '202710,10000', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10002', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10003', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10004', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10005', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10006', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10007', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10008', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10009', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10010', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10011', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10012', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10013', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10014', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10015', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10016', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10017', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10018', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10019', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10020', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10021', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10022', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10023', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10024', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10025', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10026', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10027', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10028', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10029', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10030', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10031', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10032', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10033', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10034', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10035', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10036', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10037', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10038', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10039', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10040', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10041', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10042', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10043', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10044', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10045', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10046', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10047', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10048', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10049', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10050', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10051', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10052', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10053', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10054', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10055', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10056', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10057', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10058', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10059', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10060', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10061', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10062', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10063', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10064', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10065', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10066', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10067', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10068', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10069', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10070', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10071', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10072', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10073', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10074', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10075', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10076', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10077', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10078', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10079', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10080', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10081', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10082', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10083', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10084', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10085', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10086', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10087', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10088', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10089', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10090', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10091', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10092', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10093', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10094', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10095', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10096', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10097', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10098', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10099', '{"protected":{"":{"room":"A1"}}}', '2027-01-02 07:15:07.302426+00'),
	('272e5e2ce559f050', '202710,10001', '{"protected":{"":{"room":"B2"}}}', '2027-01-02 07:15:08.200955+00');
INSERT INTO differ_state.hold_versions VALUES
	('272e5e2ce559f050', '52ae2a31c71c7f8a');
INSERT INTO differ_state.holds VALUES
	('272e5e2ce559f050', '202710,10082', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10085', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10080', '202710', 'NORTH', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10095', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10089', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10078', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10097', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10091', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10086', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10081', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10096', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10083', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10094', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10087', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10093', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10088', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10092', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10090', '202710', 'NORTH', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10079', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10098', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10099', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00'),
	('272e5e2ce559f050', '202710,10084', '202710', 'MAIN', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]', '660e267beca41ccf81a7	', '2027-01-02 07:15:08.227257+00');
INSERT INTO differ_state.jobs VALUES
	('cleanup', 'cleanup', '51a7b48d370bbaf32e4a478d', '[""]', '{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:11.786016+00:00"],"built-in":["c48f4c6b259771484454720d",true,"2027-01-02T07:15:11.786016+00:00"]}', NULL, NULL, NULL),
	('live', 'realtime', '0364d17f8647236792a121fc', '[""]', '{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:11.786016+00:00"],"never":["3b9f65b8655b6db747bc903f",true,"2027-01-02T07:15:11.786016+00:00"]}', NULL, NULL, NULL),
	('seed', 'batch', '9858a80e056551cf9d49907a', '[""]', '{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:11.786016+00:00"]}', NULL, NULL, NULL);
INSERT INTO differ_state.login_attempts VALUES
	(1, 'registrar', '127.0.0.1', '2027-01-02 07:15:11.91748+00');
INSERT INTO differ_state.outbox VALUES
	(1, '596ec20e-b81f-4594-9cf6-f285448f784f', 'mail', 'seed', 'ops@example.edu', '3978b6b19588520b55165e89', '{"event":"errors","job":"seed","type":"batch","description":null,"at":"2027-01-02T07:15:08.238580+00:00","message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","run":{"id":"1mbam14336qepqc9","job":"seed","type":"batch","kind":"whole","status":"completed_with_errors","trigger":"manual","schedules":[],"requested_by":"tester","server":"app-15241-3dd7","scheduled_for":"2027-01-02T07:15:08.003+00:00","started_at":"2027-01-02T07:15:08.080+00:00","finished_at":"2027-01-02T07:15:08.238+00:00","counts":{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22},"message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","options":{},"parent":null,"retry":0,"crashes":0},"records":[{"key":"202710,10082","outcome":"held"},{"key":"202710,10085","outcome":"held"},{"key":"202710,10080","outcome":"held"},{"key":"202710,10095","outcome":"held"},{"key":"202710,10089","outcome":"held"},{"key":"202710,10078","outcome":"held"},{"key":"202710,10097","outcome":"held"},{"key":"202710,10091","outcome":"held"},{"key":"202710,10086","outcome":"held"},{"key":"202710,10081","outcome":"held"},{"key":"202710,10096","outcome":"held"},{"key":"202710,10083","outcome":"held"},{"key":"202710,10094","outcome":"held"},{"key":"202710,10087","outcome":"held"},{"key":"202710,10093","outcome":"held"},{"key":"202710,10088","outcome":"held"},{"key":"202710,10092","outcome":"held"},{"key":"202710,10090","outcome":"held"},{"key":"202710,10079","outcome":"held"},{"key":"202710,10098","outcome":"held"}],"since":null,"due":null}', 'waiting', NULL, 1798874108.251833, 1798874109.348584, 1, 'the mail server 127.0.0.1:41005 refused the connection', '["ops@example.edu"]');
INSERT INTO differ_state.records VALUES
	(1, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10000', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10000",null],["campus",null,"NORTH",null],["title",null,"Title 0",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(2, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10001', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10001",null],["campus",null,"MAIN",null],["title",null,"Title 1",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(3, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10002', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10002",null],["campus",null,"MAIN",null],["title",null,"Title 2",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(4, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10003', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10003",null],["campus",null,"MAIN",null],["title",null,"Title 3",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(5, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10004', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10004",null],["campus",null,"MAIN",null],["title",null,"Title 4",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(6, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10005', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10005",null],["campus",null,"MAIN",null],["title",null,"Title 5",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(7, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10006', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10006",null],["campus",null,"MAIN",null],["title",null,"Title 6",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(8, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10007', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10007",null],["campus",null,"MAIN",null],["title",null,"Title 7",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(9, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10008', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10008",null],["campus",null,"MAIN",null],["title",null,"Title 8",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(10, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10009', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10009",null],["campus",null,"MAIN",null],["title",null,"Title 9",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(11, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10010', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10010",null],["campus",null,"NORTH",null],["title",null,"Title 10",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(12, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10011', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10011",null],["campus",null,"MAIN",null],["title",null,"Title 11",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(13, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10012', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10012",null],["campus",null,"MAIN",null],["title",null,"Title 12",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(14, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10013', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10013",null],["campus",null,"MAIN",null],["title",null,"Title 13",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(15, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10014', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10014",null],["campus",null,"MAIN",null],["title",null,"Title 14",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(16, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10015', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10015",null],["campus",null,"MAIN",null],["title",null,"Title 15",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(17, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10016', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10016",null],["campus",null,"MAIN",null],["title",null,"Title 16",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(18, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10017', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10017",null],["campus",null,"MAIN",null],["title",null,"Title 17",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(19, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10018', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10018",null],["campus",null,"MAIN",null],["title",null,"Title 18",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(20, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10019', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10019",null],["campus",null,"MAIN",null],["title",null,"Title 19",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(21, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10020', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10020",null],["campus",null,"NORTH",null],["title",null,"Title 20",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(22, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10021', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10021",null],["campus",null,"MAIN",null],["title",null,"Title 21",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(23, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10022', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10022",null],["campus",null,"MAIN",null],["title",null,"Title 22",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(24, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10023', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10023",null],["campus",null,"MAIN",null],["title",null,"Title 23",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(25, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10024', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10024",null],["campus",null,"MAIN",null],["title",null,"Title 24",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(26, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10025', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10025",null],["campus",null,"MAIN",null],["title",null,"Title 25",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(27, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10026', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10026",null],["campus",null,"MAIN",null],["title",null,"Title 26",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(28, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10027', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10027",null],["campus",null,"MAIN",null],["title",null,"Title 27",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(29, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10028', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10028",null],["campus",null,"MAIN",null],["title",null,"Title 28",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(30, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10029', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10029",null],["campus",null,"MAIN",null],["title",null,"Title 29",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(31, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10030', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10030",null],["campus",null,"NORTH",null],["title",null,"Title 30",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(32, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10031', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10031",null],["campus",null,"MAIN",null],["title",null,"Title 31",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(33, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10032', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10032",null],["campus",null,"MAIN",null],["title",null,"Title 32",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(34, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10033', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10033",null],["campus",null,"MAIN",null],["title",null,"Title 33",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(35, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10034', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10034",null],["campus",null,"MAIN",null],["title",null,"Title 34",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(36, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10035', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10035",null],["campus",null,"MAIN",null],["title",null,"Title 35",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(37, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10036', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10036",null],["campus",null,"MAIN",null],["title",null,"Title 36",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(38, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10037', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10037",null],["campus",null,"MAIN",null],["title",null,"Title 37",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(39, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10038', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10038",null],["campus",null,"MAIN",null],["title",null,"Title 38",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(40, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10039', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10039",null],["campus",null,"MAIN",null],["title",null,"Title 39",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(41, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10040', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10040",null],["campus",null,"NORTH",null],["title",null,"Title 40",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(42, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10041', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10041",null],["campus",null,"MAIN",null],["title",null,"Title 41",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(43, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10042', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10042",null],["campus",null,"MAIN",null],["title",null,"Title 42",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(44, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10043', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10043",null],["campus",null,"MAIN",null],["title",null,"Title 43",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(45, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10044', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10044",null],["campus",null,"MAIN",null],["title",null,"Title 44",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(46, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10045', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10045",null],["campus",null,"MAIN",null],["title",null,"Title 45",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(47, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10046', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10046",null],["campus",null,"MAIN",null],["title",null,"Title 46",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(48, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10047', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10047",null],["campus",null,"MAIN",null],["title",null,"Title 47",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(49, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10048', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10048",null],["campus",null,"MAIN",null],["title",null,"Title 48",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(50, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10049', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10049",null],["campus",null,"MAIN",null],["title",null,"Title 49",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(51, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10050', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10050",null],["campus",null,"NORTH",null],["title",null,"Title 50",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(52, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10051', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10051",null],["campus",null,"MAIN",null],["title",null,"Title 51",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(53, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10052', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10052",null],["campus",null,"MAIN",null],["title",null,"Title 52",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(54, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10053', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10053",null],["campus",null,"MAIN",null],["title",null,"Title 53",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(55, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10054', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10054",null],["campus",null,"MAIN",null],["title",null,"Title 54",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(56, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10055', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10055",null],["campus",null,"MAIN",null],["title",null,"Title 55",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(57, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10056', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10056",null],["campus",null,"MAIN",null],["title",null,"Title 56",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(58, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10057', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10057",null],["campus",null,"MAIN",null],["title",null,"Title 57",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(59, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10058', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10058",null],["campus",null,"MAIN",null],["title",null,"Title 58",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(60, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10059', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10059",null],["campus",null,"MAIN",null],["title",null,"Title 59",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(61, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10060', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10060",null],["campus",null,"NORTH",null],["title",null,"Title 60",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(62, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10061', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10061",null],["campus",null,"MAIN",null],["title",null,"Title 61",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(63, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10062', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10062",null],["campus",null,"MAIN",null],["title",null,"Title 62",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(64, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10063', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10063",null],["campus",null,"MAIN",null],["title",null,"Title 63",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(65, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10064', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10064",null],["campus",null,"MAIN",null],["title",null,"Title 64",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(66, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10065', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10065",null],["campus",null,"MAIN",null],["title",null,"Title 65",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(67, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10066', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10066",null],["campus",null,"MAIN",null],["title",null,"Title 66",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(68, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10067', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10067",null],["campus",null,"MAIN",null],["title",null,"Title 67",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(69, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10068', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10068",null],["campus",null,"MAIN",null],["title",null,"Title 68",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(70, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10069', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10069",null],["campus",null,"MAIN",null],["title",null,"Title 69",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(71, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10070', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10070",null],["campus",null,"NORTH",null],["title",null,"Title 70",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(72, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10071', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10071",null],["campus",null,"MAIN",null],["title",null,"Title 71",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(73, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10072', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10072",null],["campus",null,"MAIN",null],["title",null,"Title 72",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(74, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10073', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10073",null],["campus",null,"MAIN",null],["title",null,"Title 73",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(75, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10074', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10074",null],["campus",null,"MAIN",null],["title",null,"Title 74",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(76, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10075', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10075",null],["campus",null,"MAIN",null],["title",null,"Title 75",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(77, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10076', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10076",null],["campus",null,"MAIN",null],["title",null,"Title 76",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(78, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10077', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10077",null],["campus",null,"MAIN",null],["title",null,"Title 77",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(79, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10078', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10078",null],["campus",null,"MAIN",null],["title",null,"Title 78",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(80, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10079', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10079",null],["campus",null,"MAIN",null],["title",null,"Title 79",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(81, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10080', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10080",null],["campus",null,"NORTH",null],["title",null,"Title 80",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(82, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10081', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10081",null],["campus",null,"MAIN",null],["title",null,"Title 81",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(83, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10082', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10082",null],["campus",null,"MAIN",null],["title",null,"Title 82",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(84, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10083', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10083",null],["campus",null,"MAIN",null],["title",null,"Title 83",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(85, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10084', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10084",null],["campus",null,"MAIN",null],["title",null,"Title 84",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(86, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10085', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10085",null],["campus",null,"MAIN",null],["title",null,"Title 85",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(87, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10086', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10086",null],["campus",null,"MAIN",null],["title",null,"Title 86",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(88, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10087', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10087",null],["campus",null,"MAIN",null],["title",null,"Title 87",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(89, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10088', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10088",null],["campus",null,"MAIN",null],["title",null,"Title 88",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(90, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10089', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10089",null],["campus",null,"MAIN",null],["title",null,"Title 89",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(91, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10090', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10090",null],["campus",null,"NORTH",null],["title",null,"Title 90",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(92, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10091', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10091",null],["campus",null,"MAIN",null],["title",null,"Title 91",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(93, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10092', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10092",null],["campus",null,"MAIN",null],["title",null,"Title 92",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(94, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10093', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10093",null],["campus",null,"MAIN",null],["title",null,"Title 93",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(95, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10094', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10094",null],["campus",null,"MAIN",null],["title",null,"Title 94",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(96, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10095', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10095",null],["campus",null,"MAIN",null],["title",null,"Title 95",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(97, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10096', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10096",null],["campus",null,"MAIN",null],["title",null,"Title 96",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(98, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10097', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10097",null],["campus",null,"MAIN",null],["title",null,"Title 97",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(99, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10098', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10098",null],["campus",null,"MAIN",null],["title",null,"Title 98",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(100, '1mbam137s86vpe6y', '272e5e2ce559f050', '202710,10099', 'inserted', NULL, '[["term",null,"202710",null],["crn",null,"10099",null],["campus",null,"MAIN",null],["title",null,"Title 99",null],["capacity",null,"30",null],["room",null,"A1",null]]'),
	(101, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10082', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(102, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10085', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(103, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10080', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(104, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10095', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(105, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10089', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(106, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10078', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(107, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10097', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(108, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10091', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(109, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10086', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(110, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10081', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(111, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10096', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(112, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10083', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(113, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10094', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(114, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10087', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(115, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10093', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(116, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10088', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(117, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10092', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(118, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10090', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(119, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10079', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(120, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10098', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(121, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10099', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(122, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10084', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]'),
	(123, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10001', 'updated', NULL, '[["title","Title 1","Théâtre 演劇",null],["room","A1","B2",null]]'),
	(124, '1mbam14336qepqc9', '272e5e2ce559f050', '202710,10002', 'rejected', 'scheduling: CHECK constraint failed: capacity >= 0', '[["capacity","30","-1",null]]');
INSERT INTO differ_state.runs VALUES
	('1mbam15m8x8ybdmx', 'seed', 'batch', 'scheduled', 'submit', '[]', 'tester', NULL, '2099-01-05 09:00:00+00', NULL, NULL, '{}', '{}', '{}', NULL, NULL, NULL, false, NULL, 0, 0, '2099-01-05 09:00:00+00', 'whole', NULL),
	('1mbam137s86vpe6y', 'seed', 'batch', 'success', 'manual', '[]', 'tester', 'one', '2027-01-02 07:15:07.12984+00', '2027-01-02 07:15:07.193539+00', '2027-01-02 07:15:07.324774+00', '{}', '{}', '{"inserted":100,"updated":0,"removed":0,"missing":0,"rejected":0,"held":0}', NULL, '"Full comparison of 100 records."', NULL, false, NULL, 0, 0, NULL, 'whole', NULL),
	('1mbam14336qepqc9', 'seed', 'batch', 'completed_with_errors', 'manual', '[]', 'tester', 'one', '2027-01-02 07:15:08.003779+00', '2027-01-02 07:15:08.080006+00', '2027-01-02 07:15:08.23858+00', '{}', '{}', '{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22}', 'Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.', '"Full comparison of 78 records."', NULL, false, NULL, 0, 0, NULL, 'whole', NULL);
INSERT INTO differ_state.saved_filters VALUES
	('registrar', 'Failures', 'status=failed');
INSERT INTO differ_state.servers VALUES
	('one', 'service', 'app', 15276, '1.0.0', NULL, '2027-01-02 07:15:11.284854+00', '2027-01-02 07:15:11.810988+00', 15, '{"seed":"9858a80e056551cf9d49907a","live":"0364d17f8647236792a121fc","cleanup":"51a7b48d370bbaf32e4a478d"}', '[]', 0);
INSERT INTO differ_state.signals VALUES
	('jobs', 2);
INSERT INTO differ_state.standing VALUES
	(1, 'seed', 4041344038547908913, '202710,10082', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(2, 'seed', -4650027811838290791, '202710,10085', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(3, 'seed', 6976664164087698848, '202710,10080', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(4, 'seed', -5781943039976013784, '202710,10095', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(5, 'seed', -5671356489052992108, '202710,10089', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(6, 'seed', -8051218103841066831, '202710,10078', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(7, 'seed', 790347594219315582, '202710,10097', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(8, 'seed', 1557206949210644608, '202710,10091', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(9, 'seed', -634946450409806382, '202710,10086', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(10, 'seed', -4462420894400750107, '202710,10081', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(11, 'seed', -1832544800631264644, '202710,10096', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(12, 'seed', 7065747917131448971, '202710,10083', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(13, 'seed', -1667776005963416199, '202710,10094', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(14, 'seed', -6881157000003323643, '202710,10087', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(15, 'seed', -7221140165520919251, '202710,10093', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(16, 'seed', 7164915177281027080, '202710,10088', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(17, 'seed', 7417852022607721097, '202710,10092', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(18, 'seed', 7411796560673893882, '202710,10090', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(19, 'seed', 2648863293020997526, '202710,10079', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(20, 'seed', 8482610647222347329, '202710,10098', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(21, 'seed', 9051583903952503718, '202710,10099', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(22, 'seed', -3577538421880735116, '202710,10084', 'held', '22 of 100 section rows in term 202710 would be removed', '[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]', 1798874108237135, NULL),
	(23, 'seed', -1076724105552564019, '202710,10002', 'rejected', 'scheduling: CHECK constraint failed: capacity >= 0', '[["capacity","30","-1",null]]', 1798874108237135, NULL);
INSERT INTO differ_state.steps VALUES
	('1mbam14336qepqc9', 'began', '"at noon"');
INSERT INTO differ_state.stored_jobs VALUES
	('made', 'job', '{"type":"selftest","description":"Made in the dashboard"}'),
	('seed', 'additions', '{"recipients":["registrar@example.edu"]}');
INSERT INTO differ_state.switches VALUES
	('live', 'never', true, true, '2099-01-01 00:00:00+00', '2027-01-02 07:15:08.980567+00', 'tester');
INSERT INTO differ_state.tallies VALUES
	('2027-01-02 07:00:00+00', 1, 1, 0, 101);
INSERT INTO differ_state.users VALUES
	('registrar', 'operator', NULL, '2027-01-02 07:15:09.997727+00', '$argon2id$v=19$m=65536,t=3,p=1$LRiqRcezt0ElcN8RaXzekQ$C6vtYme/iqwpUVjNiwikY+OeDRBjmUDb3ZijRz7LNFE');
SELECT pg_catalog.setval('differ_state.audit_id_seq', 6, true);
SELECT pg_catalog.setval('differ_state.login_attempts_id_seq', 1, true);
SELECT pg_catalog.setval('differ_state.outbox_position_seq', 1, true);
SELECT pg_catalog.setval('differ_state.records_id_seq', 124, true);
SELECT pg_catalog.setval('differ_state.standing_id_seq', 23, true);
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
ALTER TABLE ONLY differ_state.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (work, name);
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
CREATE INDEX runs_that_resume ON differ_state.runs USING btree (resumes) WHERE (resumes IS NOT NULL);
CREATE INDEX runs_to_deliver ON differ_state.runs USING btree (deliver_at) WHERE (deliver_at IS NOT NULL);
CREATE INDEX standing_by_job ON differ_state.standing USING btree (job, until, digest);
ALTER TABLE ONLY differ_state.credentials
    ADD CONSTRAINT credentials_owner_fkey FOREIGN KEY (owner) REFERENCES differ_state.users(name) ON DELETE CASCADE;
ALTER TABLE ONLY differ_state.saved_filters
    ADD CONSTRAINT saved_filters_owner_fkey FOREIGN KEY (owner) REFERENCES differ_state.users(name) ON DELETE CASCADE;
