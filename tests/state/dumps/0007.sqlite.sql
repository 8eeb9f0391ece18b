BEGIN TRANSACTION;
CREATE TABLE alerts (
	job TEXT NOT NULL, 
	trouble TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (job, trouble)
);
INSERT INTO "alerts" VALUES('seed','held','2027-01-02 08:45:18.574834');
INSERT INTO "alerts" VALUES('seed','errors','2027-01-02 08:45:18.574834');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	who TEXT NOT NULL, 
	action TEXT NOT NULL, 
	job TEXT, 
	detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'2027-01-02 08:45:15.351570','tester','run','seed','run 1mbas64pqb2kh768');
INSERT INTO "audit" VALUES(2,'2027-01-02 08:45:17.515735','tester','run','seed','run 1mbas66tbp1m1bce');
INSERT INTO "audit" VALUES(3,'2027-01-02 08:45:19.929556','tester','disable','live','schedule never until 2099-01-01T00:00:00+00:00');
INSERT INTO "audit" VALUES(4,'2027-01-02 08:45:20.950635','tester','submit','seed','run 1mbas6a5pk122j6f');
INSERT INTO "audit" VALUES(5,'2027-01-02 08:45:22.180884','tester','add user',NULL,'registrar as operator');
INSERT INTO "audit" VALUES(6,'2027-01-02 08:45:23.030596','tester','add token',NULL,'59bf9769 for registrar');
CREATE TABLE baselines (
	id INTEGER NOT NULL, 
	table_id TEXT NOT NULL, 
	commit_id TEXT NOT NULL, 
	replaces BOOLEAN NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "baselines" VALUES(1,'272e5e2ce559f050','03443945909b45598e37838b25ff9ef9',0,X'504152311504152015324C15021500000028B52FFD20108100000C00000073656374696F6E2E726F6F6D1500151415262C15C801151015061506000028B52FFD200A51000003000000C8010100C801150C19350006101918056669656C64150C16C8011672169601265426085C16E0120000150415801915DC014C15C8011500000028B52FFD604005250300C207110CA0A51D94448AF0610D12BD0D451F0997ABA28F84CB51D147C2E55EF49170B929FA48B89C147D245C2E8A3E122EE7A28F84CBB5E823E1722CFA48B8DC3606E3BB86108063A811A05FFF0CE0E710FEC807F0E72AB5AC734B59F65CA55613A6A42A150015C80115DA012C15C801151015061506000028B52FFD206421030003000000C80101071B8080604028180E888462C168381E90886442A9582E988C66C3E9783EA09068442A994EA8946AC56AB95EB0986C46ABD96EB89C6EC7EBF97EC0A070482C1A8FC8A472C96C3A9FD0A8744AAD5AAFD8AC76CBED7ABFE0B0784C2C1A8F150C1935000610191803726F77150C16C80116901B16FE0326E00326E4015C16E01200001504150C151E4C15021500000028B52FFD20063100000200000041311500151415262C15C801151015061506000028B52FFD200A51000003000000C8010100C801150C193500061019180576616C7565150C16C801165E16820126E20626AA065C16900300001504150015124C15001500000028B52FFD20000100001500151015222C15C801151015061506000028B52FFD200841000003000000C8010000150C1935000610191804636F6465150C16C801164E167226A20826F6075C1600000015001528152E2C15C801150015061506000028B52FFD20147500004003000000C801010001001CE00215001925000619180977697468647261776E150C16C801164C165226AC09001500152815302C15C801150015061506000028B52FFD20147D00004803000000C80101FF0F010006E0021500192500061918056B6E6F776E150C16C801164C165426BC0A00191C1654154A16000000191C16E00315820216000000191C16E206154A16000000191C16A208154616000000191C16AC09155216000000191C16BC0A1554160000001502197C4804726F6F74150C00150C250218056669656C6425004C1C000000150C25021803726F7725004C1C000000150C2502180576616C756525004C1C000000150C25021804636F646525004C1C00000015002502180977697468647261776E001500250218056B6E6F776E0016C801191C196C26EA011C150C19350006101918056669656C64150C16C8011672169601265426085C16E012000016C60B15140026DE071C150C1935000610191803726F77150C16C80116901B16FE0326E00326E4015C16E012000016DA0B15180026E4071C150C193500061019180576616C7565150C16C801165E16820126E20626AA065C169003000016F20B1516002694091C150C1935000610191804636F6465150C16C801164E167226A20826F6075C1600000016880C15160026FE091C15001925000619180977697468647261776E150C16C801164C165226AC0900169E0C15160026900B1C1500192500061918056B6E6F776E150C16C801164C165426BC0A0016B40C15160016C61E16C801260816AE08140000191C180C4152524F573A736368656D6118C4032F2F2F2F2F306F42414141454141414138762F2F2F78514141414145414145414141414B414173414341414B414151412B502F2F2F777741414141494141674141414145414159414141446741414141754141414149774141414267414141414D414141414151414141416B2F2F2F2F4741414141424141414141494141414141515941414141414141416B2F2F2F2F4251414141477475623364754141414154502F2F2F78674141414151414141414341414141414547414141414141414154502F2F2F776B41414142336158526F5A484A6864323441414142342F2F2F2F474141414142414141414149414141414152514141414141414142342F2F2F2F4241414141474E765A475541414141416F502F2F2F7867414141415141414141434141414141455541414141414141416F502F2F2F77554141414232595778315A514141414D6A2F2F2F3859414141414541414141416741414141424641414141414141414D6A2F2F2F384441414141636D3933414F7A2F2F2F38734141414149414141414267414141414246414141454141534141514145414152414167414141414D41414141414144382F2F2F2F42414145414155414141426D615756735A41413D00184E506F6C6172732028707974686F6E292076657273696F6E20322E322E3020286275696C64203038623238313463653633383663306566653066656135313239313233353366343261386237623629196C1C00001C00001C00001C00001C00001C000000C403000050415231');
INSERT INTO "baselines" VALUES(2,'272e5e2ce559f050','2a5052585f18465887b09b2e7f2f251a',0,X'504152311504152015324C15021500000028B52FFD20108100000C00000073656374696F6E2E726F6F6D1500151015222C1502151015061506000028B52FFD20084100000200000002010003150C19350006101918056669656C64150C1602166C169001265426085C161800001504152015324C15021500000028B52FFD20108100000C0000003230323731301F31303030311500151015222C1502151015061506000028B52FFD20084100000200000002010003150C1935000610191803726F77150C1602166C16900126A60226DA015C161800001504150C151E4C15021500000028B52FFD20063100000200000042321500151015222C1502151015061506000028B52FFD20084100000200000002010003150C193500061019180576616C7565150C16021658167C26E40326AC035C160400001504150015124C15001500000028B52FFD20000100001500150E15202C1502151015061506000028B52FFD200739000002000000030000150C1935000610191804636F6465150C1602164A166E26980526EC045C160000001500150E15202C1502150015061506000028B52FFD20073900000200000002010015001925000619180977697468647261776E150C160216301642269C06001500150E15202C1502150015061506000028B52FFD2007390000020000000201011500192500061918056B6E6F776E150C160216301642269A0700191C1654154416000000191C16A602154416000000191C16E403154416000000191C169805154216000000191C169C06154216000000191C169A071542160000001502197C4804726F6F74150C00150C250218056669656C6425004C1C000000150C25021803726F7725004C1C000000150C2502180576616C756525004C1C000000150C25021804636F646525004C1C00000015002502180977697468647261776E001500250218056B6E6F776E001602191C196C26E4011C150C19350006101918056669656C64150C1602166C169001265426085C1618000016900815140026B6031C150C1935000610191803726F77150C1602166C16900126A60226DA015C1618000016A40815160026E0041C150C193500061019180576616C7565150C16021658167C26E40326AC035C1604000016BA081516002686061C150C1935000610191804636F6465150C1602164A166E26980526EC045C1600000016D00815160026DE061C15001925000619180977697468647261776E150C160216301642269C060016E60815160026DC071C1500192500061918056B6E6F776E150C160216301642269A070016FC0815160016DA0316022608168E05140000191C180C4152524F573A736368656D6118C4032F2F2F2F2F306F42414141454141414138762F2F2F78514141414145414145414141414B414173414341414B414151412B502F2F2F777741414141494141674141414145414159414141446741414141754141414149774141414267414141414D414141414151414141416B2F2F2F2F4741414141424141414141494141414141515941414141414141416B2F2F2F2F4251414141477475623364754141414154502F2F2F78674141414151414141414341414141414547414141414141414154502F2F2F776B41414142336158526F5A484A6864323441414142342F2F2F2F474141414142414141414149414141414152514141414141414142342F2F2F2F4241414141474E765A475541414141416F502F2F2F7867414141415141414141434141414141455541414141414141416F502F2F2F77554141414232595778315A514141414D6A2F2F2F3859414141414541414141416741414141424641414141414141414D6A2F2F2F384441414141636D3933414F7A2F2F2F38734141414149414141414267414141414246414141454141534141514145414152414167414141414D41414141414144382F2F2F2F42414145414155414141426D615756735A41413D00184E506F6C6172732028707974686F6E292076657273696F6E20322E322E3020286275696C64203038623238313463653633383663306566653066656135313239313233353366343261386237623629196C1C00001C00001C00001C00001C00001C000000B703000050415231');
CREATE TABLE changesets (
	id INTEGER NOT NULL, 
	commit_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	table_id TEXT, 
	outcomes TEXT NOT NULL, 
	keys TEXT NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "changesets" VALUES(1,'03443945909b45598e37838b25ff9ef9','1mbas64pqb2kh768','272e5e2ce559f050','{"inserted":100}','["202710,10000","202710,10001","202710,10002","202710,10003","202710,10004","202710,10005","202710,10006","202710,10007","202710,10008","202710,10009","202710,10010","202710,10011","202710,10012","202710,10013","202710,10014","202710,10015","202710,10016","202710,10017","202710,10018","202710,10019","202710,10020","202710,10021","202710,10022","202710,10023","202710,10024","202710,10025","202710,10026","202710,10027","202710,10028","202710,10029","202710,10030","202710,10031","202710,10032","202710,10033","202710,10034","202710,10035","202710,10036","202710,10037","202710,10038","202710,10039","202710,10040","202710,10041","202710,10042","202710,10043","202710,10044","202710,10045","202710,10046","202710,10047","202710,10048","202710,10049","202710,10050","202710,10051","202710,10052","202710,10053","202710,10054","202710,10055","202710,10056","202710,10057","202710,10058","202710,10059","202710,10060","202710,10061","202710,10062","202710,10063","202710,10064","202710,10065","202710,10066","202710,10067","202710,10068","202710,10069","202710,10070","202710,10071","202710,10072","202710,10073","202710,10074","202710,10075","202710,10076","202710,10077","202710,10078","202710,10079","202710,10080","202710,10081","202710,10082","202710,10083","202710,10084","202710,10085","202710,10086","202710,10087","202710,10088","202710,10089","202710,10090","202710,10091","202710,10092","202710,10093","202710,10094","202710,10095","202710,10096","202710,10097","202710,10098","202710,10099"]',X'7801ED9A4F6F1B3714C4BF4AB1E7392CFF93BEE5D61E9202456E810FAAB46D844AAB405A230D0C7FF7928F63BFA0AA0DA44591833707F16914FD56C390FB388BDC0FE7697B3AEF2EC3CD871106160E1E0111091905A68A06C6C238180F1360224C82C930057684ADDFB1B00ED6C306D8089B60336C811BE10C5C453A380F17E0225C82CB70057E8437F016BE5ED1C307F8089FE0337C4118110C82457008F50705848890103242411C110DA24574881EB1FEDE8898103362411A910C924572481E2920553B09292315E411D9205B6487EC91037244AE6E33724119510C8A4571281E25A04494845227A3DC62F863FA52A76ABE3B1C306CB6CBFE34B7991BF6F3653A2FD36EC05AAEF3B02E827533FCDB3B41BDC79CA7CDA5DF57E43EB3BE1CF07AE6A0FDFB9F3EB7A6723F2C9B5F0FD370335C26E93475494DBBFD5285DE6EEAFBB5797F4BF39E37C7E9A97BEF77D3BCEC972FC34D9DE8E97C6C6DDC8E3699B1CEEB5AAC93B0AE84EFB00BEAED6F7B9EDB5E3463FD5357611B0D47CBD171F41C03C7C83171CC1C4B1F656B579E21CF9067C833E419F20C79863C439E21CFF2F759F22C79963C4B9E25CF9267C9B3E459F21C798E3C479E23CF91E7C873E439F21C798E3C4F9E27CF93E7C9F3E479F23C799E3C4F9E272F9017C80BE405F2027981BC405E202F9017C88BE445F2227991BC485E242F9217C98BE445F2127989BC445E222F9197C84BE425F2127989BC4C5E262F9397C9CBE465F2327999BC4C5E26AF9057C82BE415F20A7985BC425E21AF9057CA70FB5037CAE9707794FC79CFBA1E0DA495D59CBA9F77F2EECFA5AEFDDFF6D3A1BFAD7D0EC3A9BDE919769E3EAF8D6F6DFAEB81A76DCDEFD0EF9E2EDA1ADF69F7783C7DC0575BBA35C4E77674FFEC7A43AFDD735CBB675D35751DACDDB3CFC3D7DDF385CDB6397EBABB3CBFDF1E3FBEDE72EF7EFEE5FD8FF58B6FDFFCF4EE3F0C2BE6F9E95BE7E67F9E9B17BA507D56521F463DD7871E3FBDDE16EFDBF77E68EDB557EDECDBAB76FAED553BFFF6AA9D807BD5CEC0BD6AA7E05EB57370AFDA49B857ED6CDD2B89772CF52A12F2A8EA7524EA51D52B49E0A3AAD792D84755AF26E1AFAB92FF58AA29498154D5966441AA6A4C122155B526B9B0AB120D59AA37697154D59BC444AAEA4DC22255F5269191AA7A93E0D855C98E2CD59B2448AAEA4D722455F5266992AA7A934CD95589952CD59B844BAAEA4D222655F5264193AA7A93B84955BD49E8ECAAE44E96EA4DD22755F5265D94AA7A93244A55BD491EEDAA445296EA4D822955F526F194AA7A93904A55BD4954A5AADE24B07655322B4BF526C995AA7A93FC4A55BD498AA5AADE24CB7655E22C4BF526A196AA7A93684B55BD49C0A5AADEA45153AD49F7A55EFD69B36D8F709FEE4AFB79997E9FCE55788CBCDBCDD3DFB9BE37C9AE5A5F30BC9A397861359D4FA7F670E49F9F9CF0C3EB25F4A6ADFCF5E515CDC1DF96D0ED4315EEE6E366D97EACFF01E4E6C3EDC35F4F0C5AD8');
INSERT INTO "changesets" VALUES(2,'2a5052585f18465887b09b2e7f2f251a','1mbas66tbp1m1bce','272e5e2ce559f050','{"updated":1}','["202710,10001"]',X'780175913D4EC4301085AFB29A3A859306291D9C812E4A61EC59D6C23F2BC7D1B28A52236DCD09E8B803DD9E05CEC18C6396B0129DDF9B9FEF4D32414415A21EA0EDEABE82273CD2D38FD656205532C17305C6BD960935504744392C2E77B1110EDC3341920F16A18501F3205480DA24329669D27F595E3ABCC08C469F4C3A424B8B303AA636A2B9A9054355F46CD442881AFA998C604797B34DE54D1C9AA7007484F19A253E27525B8336CB520DAC3AB867B9A16D15783C6467777E3FBFA5889BAF8FD7CFD34B0607FD9371AE562825F75271DC0BCDF8848F1857C055CFC22C1F6CC115A1FE01C410DCEFF2AB534AB15C72BB3EE2AEB98EDDCF74E2E89D4C6A47BFB0EDFAF91BFCC1A67C');
CREATE TABLE commits (
	id TEXT NOT NULL, 
	table_id TEXT NOT NULL, 
	run_id TEXT, 
	receipt TEXT, 
	counts TEXT, 
	confirmed BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "commits" VALUES('03443945909b45598e37838b25ff9ef9','272e5e2ce559f050','1mbas64pqb2kh768',NULL,'{"inserted":100,"updated":0,"removed":0}',1);
INSERT INTO "commits" VALUES('2a5052585f18465887b09b2e7f2f251a','272e5e2ce559f050','1mbas66tbp1m1bce',NULL,'{"inserted":0,"updated":1,"removed":0}',1);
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
INSERT INTO "credentials" VALUES('59bf9769','registrar','token',NULL,'Monitoring','2027-01-02 08:45:23.024669',NULL,'8adb4382c9cd0f96f650948a969e221b227a8c63f69727f215c6963ca76cbf1f');
CREATE TABLE differ_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT differ_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "differ_version" VALUES('0007');
CREATE TABLE hold_versions (
	subject TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (subject)
);
INSERT INTO "hold_versions" VALUES('272e5e2ce559f050','67de9395712b5b2d');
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
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10078','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10079','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10080','202710','NORTH','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10081','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10082','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10083','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10084','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10085','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10086','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10087','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10088','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10089','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10090','202710','NORTH','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10091','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10092','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10093','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10094','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10095','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10096','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10097','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10098','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
INSERT INTO "holds" VALUES('272e5e2ce559f050','202710,10099','202710','MAIN','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]','660e267beca41ccf81a7	','2027-01-02 08:45:18.502300');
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
INSERT INTO "jobs" VALUES('cleanup','cleanup','51a7b48d370bbaf32e4a478d','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T08:45:25.133433+00:00"],"built-in":["c48f4c6b259771484454720d",true,"2027-01-02T08:45:25.133433+00:00"]}',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('live','realtime','0364d17f8647236792a121fc','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T08:45:25.133433+00:00"],"never":["3b9f65b8655b6db747bc903f",true,"2027-01-02T08:45:25.133433+00:00"]}',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('seed','batch','9858a80e056551cf9d49907a','[""]','{"":["e3b0c44298fc1c149afbf4c8",true,"2027-01-02T08:45:25.133433+00:00"]}',NULL,NULL,NULL);
CREATE TABLE login_attempts (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	address TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "login_attempts" VALUES(1,'registrar','127.0.0.1','2027-01-02 08:45:25.215388');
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
	error TEXT, recipients TEXT, paused_until FLOAT, 
	PRIMARY KEY (position)
);
INSERT INTO "outbox" VALUES(1,'a564ef5f-9f3d-43f0-82df-9d9ee3d2a3c2','mail','seed','ops@example.edu','3978b6b19588520b55165e89','{"event":"errors","job":"seed","type":"batch","description":null,"at":"2027-01-02T08:45:18.574834+00:00","message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","run":{"id":"1mbas66tbp1m1bce","job":"seed","type":"batch","kind":"whole","status":"completed_with_errors","trigger":"manual","schedules":[],"requested_by":"tester","server":"app-5024-17be","scheduled_for":"2027-01-02T08:45:17.515+00:00","started_at":"2027-01-02T08:45:17.645+00:00","finished_at":"2027-01-02T08:45:18.574+00:00","counts":{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22},"message":"Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.","options":{},"parent":null,"retry":0,"crashes":0},"records":[{"key":"202710,10078","outcome":"held"},{"key":"202710,10079","outcome":"held"},{"key":"202710,10080","outcome":"held"},{"key":"202710,10081","outcome":"held"},{"key":"202710,10082","outcome":"held"},{"key":"202710,10083","outcome":"held"},{"key":"202710,10084","outcome":"held"},{"key":"202710,10085","outcome":"held"},{"key":"202710,10086","outcome":"held"},{"key":"202710,10087","outcome":"held"},{"key":"202710,10088","outcome":"held"},{"key":"202710,10089","outcome":"held"},{"key":"202710,10090","outcome":"held"},{"key":"202710,10091","outcome":"held"},{"key":"202710,10092","outcome":"held"},{"key":"202710,10093","outcome":"held"},{"key":"202710,10094","outcome":"held"},{"key":"202710,10095","outcome":"held"},{"key":"202710,10096","outcome":"held"},{"key":"202710,10097","outcome":"held"}],"since":null,"due":null}','waiting',NULL,1.79887951858856105804e+09,1798879519.84504,1,'the mail server 127.0.0.1:42803 refused the connection','["ops@example.edu"]',NULL);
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
INSERT INTO "records" VALUES(1,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10078','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(2,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10079','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(3,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10080','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(4,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10081','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(5,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10082','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(6,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10083','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(7,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10084','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(8,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10085','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(9,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10086','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(10,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10087','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(11,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10088','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(12,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10089','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(13,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10090','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(14,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10091','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(15,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10092','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(16,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10093','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(17,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10094','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(18,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10095','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(19,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10096','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(20,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10097','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(21,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10098','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(22,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10099','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]');
INSERT INTO "records" VALUES(23,'1mbas66tbp1m1bce','272e5e2ce559f050','202710,10002','rejected','scheduling: CHECK constraint failed: capacity >= 0','[["capacity","30","-1",null]]');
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
INSERT INTO "runs" VALUES('1mbas64pqb2kh768','seed','batch','success','manual','[]','tester','one','2027-01-02 08:45:15.351570','2027-01-02 08:45:15.700574','2027-01-02 08:45:16.443383','{}','{}','{"inserted":100,"updated":0,"removed":0,"missing":0,"rejected":0,"held":0}',NULL,'"Full comparison of 100 records."',NULL,0,NULL,0,0,NULL,'whole',NULL);
INSERT INTO "runs" VALUES('1mbas66tbp1m1bce','seed','batch','completed_with_errors','manual','[]','tester','one','2027-01-02 08:45:17.515735','2027-01-02 08:45:17.645930','2027-01-02 08:45:18.574834','{}','{}','{"inserted":0,"updated":1,"removed":0,"missing":22,"rejected":1,"held":22}','Held for approval: 22 of 100 section rows in term 202710 would be removed. 22 records held: see `differ holds seed`, then `differ approve seed`. 1 record rejected, and retried on every run: see `differ rejected seed`.','"Full comparison of 78 records."',NULL,0,NULL,0,0,NULL,'whole',NULL);
INSERT INTO "runs" VALUES('1mbas6a5pk122j6f','seed','batch','scheduled','submit','[]','tester',NULL,'2099-01-05 09:00:00.000000',NULL,NULL,'{}','{}','{}',NULL,NULL,NULL,0,NULL,0,0,'2099-01-05 09:00:00.000000','whole',NULL);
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
INSERT INTO "servers" VALUES('one','service','app',5261,'1.0.0',NULL,'2027-01-02 08:45:24.164418','2027-01-02 08:45:25.165389',15.0,'{"seed":"9858a80e056551cf9d49907a","live":"0364d17f8647236792a121fc","cleanup":"51a7b48d370bbaf32e4a478d"}','[]',0);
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
INSERT INTO "standing" VALUES(1,'seed',-8051218103841066831,'202710,10078','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10078",null,null],["campus","MAIN",null,null],["title","Title 78",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(2,'seed',2648863293020997526,'202710,10079','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10079",null,null],["campus","MAIN",null,null],["title","Title 79",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(3,'seed',6976664164087698848,'202710,10080','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10080",null,null],["campus","NORTH",null,null],["title","Title 80",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(4,'seed',-4462420894400750107,'202710,10081','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10081",null,null],["campus","MAIN",null,null],["title","Title 81",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(5,'seed',4041344038547908913,'202710,10082','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10082",null,null],["campus","MAIN",null,null],["title","Title 82",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(6,'seed',7065747917131448971,'202710,10083','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10083",null,null],["campus","MAIN",null,null],["title","Title 83",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(7,'seed',-3577538421880735116,'202710,10084','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10084",null,null],["campus","MAIN",null,null],["title","Title 84",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(8,'seed',-4650027811838290791,'202710,10085','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10085",null,null],["campus","MAIN",null,null],["title","Title 85",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(9,'seed',-634946450409806382,'202710,10086','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10086",null,null],["campus","MAIN",null,null],["title","Title 86",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(10,'seed',-6881157000003323643,'202710,10087','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10087",null,null],["campus","MAIN",null,null],["title","Title 87",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(11,'seed',7164915177281027080,'202710,10088','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10088",null,null],["campus","MAIN",null,null],["title","Title 88",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(12,'seed',-5671356489052992108,'202710,10089','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10089",null,null],["campus","MAIN",null,null],["title","Title 89",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(13,'seed',7411796560673893882,'202710,10090','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10090",null,null],["campus","NORTH",null,null],["title","Title 90",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(14,'seed',1557206949210644608,'202710,10091','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10091",null,null],["campus","MAIN",null,null],["title","Title 91",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(15,'seed',7417852022607721097,'202710,10092','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10092",null,null],["campus","MAIN",null,null],["title","Title 92",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(16,'seed',-7221140165520919251,'202710,10093','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10093",null,null],["campus","MAIN",null,null],["title","Title 93",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(17,'seed',-1667776005963416199,'202710,10094','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10094",null,null],["campus","MAIN",null,null],["title","Title 94",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(18,'seed',-5781943039976013784,'202710,10095','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10095",null,null],["campus","MAIN",null,null],["title","Title 95",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(19,'seed',-1832544800631264644,'202710,10096','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10096",null,null],["campus","MAIN",null,null],["title","Title 96",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(20,'seed',790347594219315582,'202710,10097','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10097",null,null],["campus","MAIN",null,null],["title","Title 97",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(21,'seed',8482610647222347329,'202710,10098','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10098",null,null],["campus","MAIN",null,null],["title","Title 98",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(22,'seed',9051583903952503718,'202710,10099','held','22 of 100 section rows in term 202710 would be removed','[["term","202710",null,null],["crn","10099",null,null],["campus","MAIN",null,null],["title","Title 99",null,null],["capacity","30",null,null],["room","A1",null,null]]',1798879518571789,NULL);
INSERT INTO "standing" VALUES(23,'seed',-1076724105552564019,'202710,10002','rejected','scheduling: CHECK constraint failed: capacity >= 0','[["capacity","30","-1",null]]',1798879518571789,NULL);
CREATE TABLE steps (
	work TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (work, name)
);
INSERT INTO "steps" VALUES('1mbas66tbp1m1bce','began','"at noon"');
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
INSERT INTO "switches" VALUES('live','never',1,1,'2099-01-01 00:00:00.000000','2027-01-02 08:45:19.929556','tester');
CREATE TABLE tallies (
	start DATETIME NOT NULL, 
	succeeded BIGINT NOT NULL, 
	troubled BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	changes BIGINT NOT NULL, 
	PRIMARY KEY (start)
);
INSERT INTO "tallies" VALUES('2027-01-02 08:00:00.000000',1,1,0,101);
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	email TEXT, 
	created_at DATETIME NOT NULL, 
	password_hash TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "users" VALUES('registrar','operator',NULL,'2027-01-02 08:45:21.883986','$argon2id$v=19$m=65536,t=3,p=1$fsVcARNDR9XlfFGEXrgeFQ$7N6SPnBskd2fdBZqbgNQQrPfuhjcL4M4xvW8O7W+fe0');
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
CREATE INDEX commits_unconfirmed ON commits (table_id) WHERE not confirmed;
CREATE INDEX commits_by_run ON commits (run_id);
CREATE INDEX changesets_by_run ON changesets (run_id, id);
CREATE INDEX changesets_by_table ON changesets (table_id, id);
CREATE INDEX baselines_by_table ON baselines (table_id, id, commit_id);
COMMIT;
