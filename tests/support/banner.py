"""The columns of Banner's tables that its template reads, for the tests and the benchmarks."""

BANNER_TABLES = """
create table ssbsect (
    ssbsect_term_code varchar(6), ssbsect_crn varchar(5), ssbsect_camp_code varchar(3), ssbsect_ssts_code varchar(1),
    ssbsect_subj_code varchar(4), ssbsect_crse_numb varchar(5), ssbsect_seq_numb varchar(3),
    ssbsect_crse_title varchar(30), ssbsect_max_enrl numeric(4), ssbsect_activity_date timestamp);
create table scbcrse (
    scbcrse_subj_code varchar(4), scbcrse_crse_numb varchar(5), scbcrse_eff_term varchar(6), scbcrse_title varchar(30));
create table ssrxlst (ssrxlst_term_code varchar(6), ssrxlst_crn varchar(5), ssrxlst_xlst_group varchar(15));
create table ssrmeet (
    ssrmeet_term_code varchar(6), ssrmeet_crn varchar(5), ssrmeet_catagory varchar(2), ssrmeet_mon_day varchar(1),
    ssrmeet_wed_day varchar(1), ssrmeet_begin_time varchar(4), ssrmeet_end_time varchar(4),
    ssrmeet_bldg_code varchar(6), ssrmeet_room_code varchar(10), ssrmeet_tue_day varchar(1), ssrmeet_thu_day varchar(1),
    ssrmeet_fri_day varchar(1), ssrmeet_sat_day varchar(1), ssrmeet_sun_day varchar(1),
    ssrmeet_start_date timestamp default '2027-01-11 00:00:00',
    ssrmeet_end_date timestamp default '2027-05-07 00:00:00');
create table sirasgn (
    sirasgn_term_code varchar(6), sirasgn_crn varchar(5), sirasgn_category varchar(2), sirasgn_pidm numeric(8),
    sirasgn_primary_ind varchar(1));
create table spriden (
    spriden_pidm numeric(8), spriden_id varchar(9), spriden_last_name varchar(60), spriden_first_name varchar(60),
    spriden_change_ind varchar(1));
"""
