BEGIN TRANSACTION;
CREATE TABLE alerts (
	job TEXT NOT NULL, 
	trouble TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (job, trouble)
);
INSERT INTO "alerts" VALUES('seed','held','2027-01-02 07:15:02.650850');
INSERT INTO "alerts" VALUES('seed','errors','2027-01-02 07:15:02.650850');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	who TEXT NOT NULL, 
	action TEXT NOT NULL, 
	job TEXT, 
	detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'2027-01-02 07:15:01.575866','tester','run','seed','run 1mbam0xt7ma4kwge');
INSERT INTO "audit" VALUES(2,'2027-01-02 07:15:02.466317','tester','run','seed','run 1mbam0yp2darpcvz');
INSERT INTO "audit" VALUES(3,'2027-01-02 07:15:03.247088','tester','disable','live','schedule never until 2099-01-01T00:00:00+00:00');
INSERT INTO "audit" VALUES(4,'2027-01-02 07:15:03.757749','tester','submit','seed','run 1mbam0zydgah2ead');
INSERT INTO "audit" VALUES(5,'2027-01-02 07:15:04.392375','tester','add user',NULL,'registrar as operator');
INSERT INTO "audit" VALUES(6,'2027-01-02 07:15:04.832616','tester','add token',NULL,'5b33d768 for registrar');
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
INSERT INTO "credentials" VALUES('5b33d768','registrar','token',NULL,'Monitoring','2027-01-02 07:15:04.830534',NULL,'7b3ef03f82b5954cbfae7e7a75da54be5a01bd633b67ff1a605f002d5f5ca59d');
CREATE TABLE differ_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT differ_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "differ_version" VALUES('0005');
CREATE TABLE earlier_values (
	subject TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	as_of DATETIME NOT NULL, 
	PRIMARY KEY (subject, "key")
)
 WITHOUT ROWID

;
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10000','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10001','{"protected":{"":{"room":"B2"}}}','2027-01-02 07:15:02.627429');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10002','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10003','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10004','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10005','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10006','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10007','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10008','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10009','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10010','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10011','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10012','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10013','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10014','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10015','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10016','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10017','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10018','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10019','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10020','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10021','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10022','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10023','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10024','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10025','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10026','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10027','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10028','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10029','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10030','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10031','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10032','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10033','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10034','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10035','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10036','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10037','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10038','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10039','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10040','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10041','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10042','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10043','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10044','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10045','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10046','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10047','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10048','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10049','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10050','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10051','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10052','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10053','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10054','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10055','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10056','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10057','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10058','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10059','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10060','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10061','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10062','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10063','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10064','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10065','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10066','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10067','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10068','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10069','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10070','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10071','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10072','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10073','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10074','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10075','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10076','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10077','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10078','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10079','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10080','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10081','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10082','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10083','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10084','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10085','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10086','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10087','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10088','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10089','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10090','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10091','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10092','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10093','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10094','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10095','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10096','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10097','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10098','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
INSERT INTO "earlier_values" VALUES('272e5e2ce559f050','202710,10099','{"protected":{"":{"room":"A1"}}}','2027-01-02 07:15:01.886307');
CREATE TABLE hold_versions (
	subject TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (subject)
);
INSERT INTO "hold_versions" VALUES('272e5e2ce559f050','9d813670204561d7');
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
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10088','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10083','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10086','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10087','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10078','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10092','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10089','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10097','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10080','202710','NORTH','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10090','202710','NORTH','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10081','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10095','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10098','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10099','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10085','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10079','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10093','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10094','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10084','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10091','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10096','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10082','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 07:15:02.646178');
CREATE TABLE jobs (
	name TEXT NOT NULL, 
	type TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	superseded TEXT NOT NULL, 
	schedules TEXT NOT NULL, 
	fired DATETIME, 
	retired_at DATETIME, reconciled_at DATETIME, 
	PRIMARY KEY (name)
);
INSERT INTO "jobs" VALUES('cleanup','cleanup','51a7b48d370bbaf32e4a478d','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:05.791150+00:00"],"built-in":["c48f4c6b259771484454720d",true,"2027-01-02T07:15:05.791150+00:00"]}',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('live','realtime','0364d17f8647236792a121fc','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:05.791150+00:00"],"never":["3b9f65b8655b6db747bc903f",true,"2027-01-02T07:15:05.791150+00:00"]}',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('seed','batch','9858a80e056551cf9d49907a','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T07:15:05.791150+00:00"]}',NULL,NULL,NULL);
CREATE TABLE login_attempts (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	address TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "login_attempts" VALUES(1,'registrar','127.0.0.1','2027-01-02 07:15:05.829537');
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
	error TEXT, recipients TEXT, 
	PRIMARY KEY (position)
);
INSERT INTO "outbox" VALUES(1,'d8e0d151-8987-4001-8c69-90d6c27b7d7d','mail','seed','ops@example.edu','3978b6b19588520b55165e89','{"event":"errors","job":"seed","type":"batch","description":null,"at":"2027-01-02T07:15:02.650850+00:00","message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","run":{"id":"1mbam0yp2darpcvz","job":"seed","type":"batch","kind":"whole","status":"completed_with_errors","trigger":"manual","schedules":[],"requested_by":"tester","server":"app-15157-0f65","scheduled_for":"2027-01-02T07:15:02.466+00:00","started_at":"2027-01-02T07:15:02.523+00:00","finished_at":"2027-01-02T07:15:02.650+00:00","counts":{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22},"message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","options":{},"parent":null,"retry":0,"crashes":0},"records":[{"key":"202710,10088","outcome":"held"},{"key":"202710,10083","outcome":"held"},{"key":"202710,10086","outcome":"held"},{"key":"202710,10087","outcome":"held"},{"key":"202710,10078","outcome":"held"},{"key":"202710,10092","outcome":"held"},{"key":"202710,10089","outcome":"held"},{"key":"202710,10097","outcome":"held"},{"key":"202710,10080","outcome":"held"},{"key":"202710,10090","outcome":"held"},{"key":"202710,10081","outcome":"held"},{"key":"202710,10095","outcome":"held"},{"key":"202710,10098","outcome":"held"},{"key":"202710,10099","outcome":"held"},{"key":"202710,10085","outcome":"held"},{"key":"202710,10079","outcome":"held"},{"key":"202710,10093","outcome":"held"},{"key":"202710,10094","outcome":"held"},{"key":"202710,10084","outcome":"held"},{"key":"202710,10091","outcome":"held"}],"since":null,"due":null}','waiting',NULL,1.7988741026565721035e+09,1.79887410373572397232e+09,1,'the mail server 127.0.0.1:50417 refused the connection','["ops@example.edu"]');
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
INSERT INTO "records" VALUES(1,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10000','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10000",null],["campus",null,"NORTH",null],["title",null,"Title 0",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(2,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10001','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10001",null],["campus",null,"MAIN",null],["title",null,"Title 1",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(3,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10002','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10002",null],["campus",null,"MAIN",null],["title",null,"Title 2",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(4,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10003','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10003",null],["campus",null,"MAIN",null],["title",null,"Title 3",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(5,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10004','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10004",null],["campus",null,"MAIN",null],["title",null,"Title 4",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(6,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10005','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10005",null],["campus",null,"MAIN",null],["title",null,"Title 5",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(7,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10006','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10006",null],["campus",null,"MAIN",null],["title",null,"Title 6",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(8,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10007','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10007",null],["campus",null,"MAIN",null],["title",null,"Title 7",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(9,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10008','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10008",null],["campus",null,"MAIN",null],["title",null,"Title 8",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(10,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10009','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10009",null],["campus",null,"MAIN",null],["title",null,"Title 9",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(11,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10010','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10010",null],["campus",null,"NORTH",null],["title",null,"Title 10",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(12,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10011','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10011",null],["campus",null,"MAIN",null],["title",null,"Title 11",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(13,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10012','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10012",null],["campus",null,"MAIN",null],["title",null,"Title 12",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(14,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10013','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10013",null],["campus",null,"MAIN",null],["title",null,"Title 13",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(15,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10014','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10014",null],["campus",null,"MAIN",null],["title",null,"Title 14",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(16,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10015','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10015",null],["campus",null,"MAIN",null],["title",null,"Title 15",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(17,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10016','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10016",null],["campus",null,"MAIN",null],["title",null,"Title 16",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(18,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10017','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10017",null],["campus",null,"MAIN",null],["title",null,"Title 17",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(19,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10018','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10018",null],["campus",null,"MAIN",null],["title",null,"Title 18",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(20,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10019','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10019",null],["campus",null,"MAIN",null],["title",null,"Title 19",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(21,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10020','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10020",null],["campus",null,"NORTH",null],["title",null,"Title 20",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(22,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10021','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10021",null],["campus",null,"MAIN",null],["title",null,"Title 21",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(23,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10022','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10022",null],["campus",null,"MAIN",null],["title",null,"Title 22",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(24,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10023','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10023",null],["campus",null,"MAIN",null],["title",null,"Title 23",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(25,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10024','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10024",null],["campus",null,"MAIN",null],["title",null,"Title 24",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(26,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10025','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10025",null],["campus",null,"MAIN",null],["title",null,"Title 25",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(27,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10026','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10026",null],["campus",null,"MAIN",null],["title",null,"Title 26",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(28,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10027','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10027",null],["campus",null,"MAIN",null],["title",null,"Title 27",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(29,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10028','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10028",null],["campus",null,"MAIN",null],["title",null,"Title 28",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(30,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10029','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10029",null],["campus",null,"MAIN",null],["title",null,"Title 29",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(31,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10030','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10030",null],["campus",null,"NORTH",null],["title",null,"Title 30",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(32,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10031','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10031",null],["campus",null,"MAIN",null],["title",null,"Title 31",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(33,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10032','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10032",null],["campus",null,"MAIN",null],["title",null,"Title 32",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(34,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10033','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10033",null],["campus",null,"MAIN",null],["title",null,"Title 33",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(35,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10034','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10034",null],["campus",null,"MAIN",null],["title",null,"Title 34",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(36,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10035','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10035",null],["campus",null,"MAIN",null],["title",null,"Title 35",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(37,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10036','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10036",null],["campus",null,"MAIN",null],["title",null,"Title 36",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(38,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10037','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10037",null],["campus",null,"MAIN",null],["title",null,"Title 37",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(39,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10038','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10038",null],["campus",null,"MAIN",null],["title",null,"Title 38",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(40,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10039','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10039",null],["campus",null,"MAIN",null],["title",null,"Title 39",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(41,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10040','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10040",null],["campus",null,"NORTH",null],["title",null,"Title 40",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(42,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10041','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10041",null],["campus",null,"MAIN",null],["title",null,"Title 41",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(43,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10042','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10042",null],["campus",null,"MAIN",null],["title",null,"Title 42",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(44,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10043','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10043",null],["campus",null,"MAIN",null],["title",null,"Title 43",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(45,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10044','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10044",null],["campus",null,"MAIN",null],["title",null,"Title 44",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(46,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10045','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10045",null],["campus",null,"MAIN",null],["title",null,"Title 45",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(47,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10046','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10046",null],["campus",null,"MAIN",null],["title",null,"Title 46",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(48,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10047','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10047",null],["campus",null,"MAIN",null],["title",null,"Title 47",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(49,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10048','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10048",null],["campus",null,"MAIN",null],["title",null,"Title 48",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(50,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10049','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10049",null],["campus",null,"MAIN",null],["title",null,"Title 49",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(51,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10050','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10050",null],["campus",null,"NORTH",null],["title",null,"Title 50",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(52,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10051','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10051",null],["campus",null,"MAIN",null],["title",null,"Title 51",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(53,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10052','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10052",null],["campus",null,"MAIN",null],["title",null,"Title 52",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(54,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10053','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10053",null],["campus",null,"MAIN",null],["title",null,"Title 53",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(55,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10054','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10054",null],["campus",null,"MAIN",null],["title",null,"Title 54",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(56,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10055','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10055",null],["campus",null,"MAIN",null],["title",null,"Title 55",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(57,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10056','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10056",null],["campus",null,"MAIN",null],["title",null,"Title 56",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(58,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10057','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10057",null],["campus",null,"MAIN",null],["title",null,"Title 57",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(59,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10058','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10058",null],["campus",null,"MAIN",null],["title",null,"Title 58",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(60,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10059','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10059",null],["campus",null,"MAIN",null],["title",null,"Title 59",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(61,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10060','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10060",null],["campus",null,"NORTH",null],["title",null,"Title 60",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(62,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10061','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10061",null],["campus",null,"MAIN",null],["title",null,"Title 61",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(63,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10062','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10062",null],["campus",null,"MAIN",null],["title",null,"Title 62",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(64,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10063','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10063",null],["campus",null,"MAIN",null],["title",null,"Title 63",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(65,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10064','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10064",null],["campus",null,"MAIN",null],["title",null,"Title 64",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(66,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10065','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10065",null],["campus",null,"MAIN",null],["title",null,"Title 65",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(67,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10066','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10066",null],["campus",null,"MAIN",null],["title",null,"Title 66",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(68,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10067','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10067",null],["campus",null,"MAIN",null],["title",null,"Title 67",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(69,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10068','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10068",null],["campus",null,"MAIN",null],["title",null,"Title 68",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(70,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10069','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10069",null],["campus",null,"MAIN",null],["title",null,"Title 69",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(71,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10070','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10070",null],["campus",null,"NORTH",null],["title",null,"Title 70",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(72,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10071','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10071",null],["campus",null,"MAIN",null],["title",null,"Title 71",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(73,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10072','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10072",null],["campus",null,"MAIN",null],["title",null,"Title 72",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(74,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10073','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10073",null],["campus",null,"MAIN",null],["title",null,"Title 73",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(75,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10074','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10074",null],["campus",null,"MAIN",null],["title",null,"Title 74",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(76,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10075','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10075",null],["campus",null,"MAIN",null],["title",null,"Title 75",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(77,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10076','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10076",null],["campus",null,"MAIN",null],["title",null,"Title 76",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(78,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10077','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10077",null],["campus",null,"MAIN",null],["title",null,"Title 77",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(79,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10078','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10078",null],["campus",null,"MAIN",null],["title",null,"Title 78",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(80,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10079','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10079",null],["campus",null,"MAIN",null],["title",null,"Title 79",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(81,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10080','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10080",null],["campus",null,"NORTH",null],["title",null,"Title 80",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(82,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10081','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10081",null],["campus",null,"MAIN",null],["title",null,"Title 81",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(83,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10082','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10082",null],["campus",null,"MAIN",null],["title",null,"Title 82",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(84,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10083','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10083",null],["campus",null,"MAIN",null],["title",null,"Title 83",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(85,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10084','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10084",null],["campus",null,"MAIN",null],["title",null,"Title 84",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(86,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10085','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10085",null],["campus",null,"MAIN",null],["title",null,"Title 85",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(87,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10086','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10086",null],["campus",null,"MAIN",null],["title",null,"Title 86",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(88,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10087','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10087",null],["campus",null,"MAIN",null],["title",null,"Title 87",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(89,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10088','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10088",null],["campus",null,"MAIN",null],["title",null,"Title 88",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(90,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10089','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10089",null],["campus",null,"MAIN",null],["title",null,"Title 89",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(91,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10090','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10090",null],["campus",null,"NORTH",null],["title",null,"Title 90",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(92,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10091','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10091",null],["campus",null,"MAIN",null],["title",null,"Title 91",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(93,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10092','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10092",null],["campus",null,"MAIN",null],["title",null,"Title 92",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(94,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10093','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10093",null],["campus",null,"MAIN",null],["title",null,"Title 93",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(95,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10094','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10094",null],["campus",null,"MAIN",null],["title",null,"Title 94",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(96,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10095','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10095",null],["campus",null,"MAIN",null],["title",null,"Title 95",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(97,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10096','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10096",null],["campus",null,"MAIN",null],["title",null,"Title 96",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(98,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10097','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10097",null],["campus",null,"MAIN",null],["title",null,"Title 97",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(99,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10098','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10098",null],["campus",null,"MAIN",null],["title",null,"Title 98",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(100,'1mbam0xt7ma4kwge','272e5e2ce559f050','202710,10099','inserted',NULL,'[["term",null,"202710",null],["crn",null,"10099",null],["campus",null,"MAIN",null],["title",null,"Title 99",null],["capacity",null,"30",null],["room",null,"A1",null]]');
INSERT INTO "records" VALUES(101,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10088','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(102,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10083','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(103,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10086','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(104,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10087','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(105,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10078','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(106,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10092','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(107,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10089','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(108,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10097','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(109,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10080','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(110,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10090','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(111,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10081','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(112,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10095','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(113,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10098','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(114,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10099','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(115,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10085','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(116,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10079','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(117,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10093','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(118,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10094','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(119,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10084','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(120,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10091','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(121,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10096','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(122,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10082','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(123,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10001','updated',NULL,'[["title","Title 1","Théâtre 演劇",null],["room","A1","B2",null]]');
INSERT INTO "records" VALUES(124,'1mbam0yp2darpcvz','272e5e2ce559f050','202710,10002','rejected','scheduling: CHECK constraint failed: capacity >= 0','[["capacity","30","-1",null]]');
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
	deliver_at DATETIME, kind TEXT DEFAULT 'whole' NOT NULL, resumes TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('1mbam0xt7ma4kwge','seed','batch','success','manual','[]','tester','one','2027-01-02 07:15:01.575866','2027-01-02 07:15:01.762587','2027-01-02 07:15:01.903626','{}','{}','{"inserted":100,"updated":0,"removed":0,"missing":0,"rejected":0,"held":0}',NULL,'"Full comparison of 100 records."',NULL,0,NULL,0,0,NULL,'whole',NULL);
INSERT INTO "runs" VALUES('1mbam0yp2darpcvz','seed','batch','completed_with_errors','manual','[]','tester','one','2027-01-02 07:15:02.466317','2027-01-02 07:15:02.523045','2027-01-02 07:15:02.650850','{}','{}','{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22}','Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.','"Full comparison of 78 records."',NULL,0,NULL,0,0,NULL,'whole',NULL);
INSERT INTO "runs" VALUES('1mbam0zydgah2ead','seed','batch','scheduled','submit','[]','tester',NULL,'2099-01-05 09:00:00.000000',NULL,NULL,'{}','{}','{}',NULL,NULL,NULL,0,NULL,0,0,'2099-01-05 09:00:00.000000','whole',NULL);
CREATE TABLE saved_filters (
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	"query" TEXT NOT NULL, 
	PRIMARY KEY (owner, name), 
	FOREIGN KEY(owner) REFERENCES users (name) ON DELETE CASCADE
);
INSERT INTO "saved_filters" VALUES('registrar','Failures','status=failed');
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
INSERT INTO "servers" VALUES('one','service','app',15186,'1.0.0',NULL,'2027-01-02 07:15:05.500758','2027-01-02 07:15:05.798644',15.0,'{"seed":"9858a80e056551cf9d49907a","live":"0364d17f8647236792a121fc","cleanup":"51a7b48d370bbaf32e4a478d"}','[]',0);
CREATE TABLE signals (
	name TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "signals" VALUES('jobs',2);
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
INSERT INTO "standing" VALUES(1,'seed',7164915177281027080,'202710,10088','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(2,'seed',7065747917131448971,'202710,10083','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(3,'seed',-634946450409806382,'202710,10086','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(4,'seed',-6881157000003323643,'202710,10087','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(5,'seed',-8051218103841066831,'202710,10078','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(6,'seed',7417852022607721097,'202710,10092','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(7,'seed',-5671356489052992108,'202710,10089','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(8,'seed',790347594219315582,'202710,10097','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(9,'seed',6976664164087698848,'202710,10080','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(10,'seed',7411796560673893882,'202710,10090','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(11,'seed',-4462420894400750107,'202710,10081','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(12,'seed',-5781943039976013784,'202710,10095','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(13,'seed',8482610647222347329,'202710,10098','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(14,'seed',9051583903952503718,'202710,10099','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(15,'seed',-4650027811838290791,'202710,10085','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(16,'seed',2648863293020997526,'202710,10079','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(17,'seed',-7221140165520919251,'202710,10093','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(18,'seed',-1667776005963416199,'202710,10094','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(19,'seed',-3577538421880735116,'202710,10084','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(20,'seed',1557206949210644608,'202710,10091','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(21,'seed',-1832544800631264644,'202710,10096','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(22,'seed',4041344038547908913,'202710,10082','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798874102650092,NULL);
INSERT INTO "standing" VALUES(23,'seed',-1076724105552564019,'202710,10002','rejected','scheduling: CHECK constraint failed: capacity >= 0','[["capacity","30","-1",null]]',1798874102650092,NULL);
CREATE TABLE steps (
	work TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (work, name)
);
INSERT INTO "steps" VALUES('1mbam0yp2darpcvz','began','"at noon"');
CREATE TABLE stored_jobs (
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	PRIMARY KEY (name, kind)
);
INSERT INTO "stored_jobs" VALUES('made','job','{"type":"selftest","description":"Made in the dashboard"}');
INSERT INTO "stored_jobs" VALUES('seed','additions','{"recipients":["registrar@example.edu"]}');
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
INSERT INTO "switches" VALUES('live','never',1,1,'2099-01-01 00:00:00.000000','2027-01-02 07:15:03.247088','tester');
CREATE TABLE tallies (
	start DATETIME NOT NULL, 
	succeeded BIGINT NOT NULL, 
	troubled BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	changes BIGINT NOT NULL, 
	PRIMARY KEY (start)
);
INSERT INTO "tallies" VALUES('2027-01-02 07:00:00.000000',1,1,0,101);
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	email TEXT, 
	created_at DATETIME NOT NULL, 
	password_hash TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "users" VALUES('registrar','operator',NULL,'2027-01-02 07:15:04.175861','$argon2id$v=19$m=65536,t=3,p=1$Zahs8lbCsSpMQYEUWrZrGQ$KW6HRKdTj79SatWR0QsYT5vFbMz7BGtEX0uxgHLmgfY');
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
CREATE INDEX runs_that_resume ON runs (resumes) WHERE resumes is not null;
COMMIT;
