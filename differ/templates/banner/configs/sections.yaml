# Ellucian Banner. The queries rely on the usual public synonyms; without them, write saturn.ssbsect and so on.
import:
  source: sis
  target: scheduling
  table: section
  key: [term_id, crn]                     # a CRN is unique only within its term
  term: term_id
  campus: campus
  label: "{{ subject }} {{ course_number }}-{{ section_number }} {{ title }}"
  query: |
    select ssbsect_term_code as term,
           ssbsect_crn as crn,
           ssbsect_camp_code as campus,
           ssbsect_ssts_code as status,   -- import cancelled sections too, so that the cancellation arrives
           ssbsect_subj_code as subject,
           ssbsect_crse_numb as course_number,
           ssbsect_seq_numb as section_number,
           -- A section has a title only where it overrides the catalogue's, which is dated by term.
           -- With the six digits of its term in front, the latest title is the greatest.
           coalesce(ssbsect_crse_title, (
             select substr(max(scbcrse_eff_term || ' ' || coalesce(scbcrse_title, '')), 8) from scbcrse
             where scbcrse_subj_code = ssbsect_subj_code and scbcrse_crse_numb = ssbsect_crse_numb
               and scbcrse_eff_term <= ssbsect_term_code)) as title,
           ssbsect_max_enrl as capacity,
           ssrxlst_xlst_group as cross_list,
           ssbsect_activity_date as activity_date
    from ssbsect
    left join ssrxlst on ssrxlst_term_code = ssbsect_term_code and ssrxlst_crn = ssbsect_crn
                     and ssrxlst_term_code in (:terms)   -- the job's terms, which spares reading those of the past
  ignore: [activity_date]                 # a differencer may narrow by it, but a meeting's change need not touch it
  trim: true
  target_where: origin = 'SIS'
  on_missing: {set: {status: REMOVED}}
  lookups:
    # `create` fills an empty trial target. On a real one, the default `reject` reports unknown codes instead.
    term_id: {from: term, table: term, match: code, take: id, unknown: create}
    subject_id: {from: subject, table: subject, match: code, take: id, unknown: create}
  children:
    meetings:                             # SSRMEET has no natural key, and two rows may be identical
      table: meeting
      query: |
        select ssrmeet_term_code as term,
               ssrmeet_crn as crn,
               ssrmeet_catagory as meeting_code,   -- Banner spells it so in this table
               -- Each day's column holds its letter, or NULL.
               coalesce(ssrmeet_mon_day, '') || coalesce(ssrmeet_tue_day, '') || coalesce(ssrmeet_wed_day, '')
                 || coalesce(ssrmeet_thu_day, '') || coalesce(ssrmeet_fri_day, '')
                 || coalesce(ssrmeet_sat_day, '') || coalesce(ssrmeet_sun_day, '') as days,
               ssrmeet_begin_time as start_time,   -- text such as 0800, which converts to a time
               ssrmeet_end_time as end_time,
               ssrmeet_start_date as start_date,
               ssrmeet_end_date as end_date,
               -- A building with no room, such as TBA or ONLINE, is not a room.
               case when ssrmeet_room_code is not null then ssrmeet_bldg_code end as building,
               ssrmeet_room_code as room_number
        from ssrmeet
      join: [term, crn]
      link: {section_id: id}
      protect: [room_id]                  # a blank or unchanged room in Banner never erases a local assignment
      lookups:
        room_id: {from: [building, room_number], table: room, match: [building, room_number], take: id,
                  unknown: create}
      children:
        instructors:                      # assigned to a category, so to every meeting that has it
          table: meeting_instructor
          query: |
            select sirasgn_term_code as term,
                   sirasgn_crn as crn,
                   sirasgn_category as meeting_code,
                   spriden_id as instructor,
                   case when spriden_first_name is null then spriden_last_name
                        else spriden_last_name || ', ' || spriden_first_name end as instructor_name,
                   coalesce(sirasgn_primary_ind, 'N') as is_primary
            from sirasgn
            -- SPRIDEN keeps earlier names and IDs; the current row has no change indicator.
            join spriden on spriden_pidm = sirasgn_pidm and spriden_change_ind is null
          join: [term, crn, meeting_code]
          link: {meeting_id: id}
          key: [instructor_id]
          lookups:
            instructor_id: {from: instructor, table: instructor, match: code, take: id,
                            unknown: create, with: {name: instructor_name}}
  review:                                 # queries on the target, whose records are listed for a person to look at
    double-booked: |
      with booked as (
        select s.term_id, s.crn, coalesce(s.cross_list, s.crn) as listed_as,   -- cross-listed sections may share a room
               m.room_id, m.days, m.start_time, m.end_time, m.start_date, m.end_date
        from section s join meeting m on m.section_id = s.id
        where m.room_id is not null and coalesce(m.end_date, current_date) >= current_date
          and coalesce(s.status, '-') not in ('REMOVED', 'C', 'X'))   -- your codes for a cancelled section
      select a.term_id, a.crn,
             -- Engines join text differently, and all of them have replace.
             replace(replace(replace(replace('shares {building} {room} with section {crn} at {time}',
               '{building}', coalesce(r.building, 'room')), '{room}', r.room_number), '{crn}', b.crn),
               '{time}', substr(cast(b.start_time as char(8)), 1, 5)) as reason
      from booked a
      join booked b on b.term_id = a.term_id and b.room_id = a.room_id
       and b.start_time < a.end_time and a.start_time < b.end_time and b.listed_as <> a.listed_as
       and (b.start_date > a.end_date or a.start_date > b.end_date) is not true
       and (a.days like '%M%' and b.days like '%M%' or a.days like '%T%' and b.days like '%T%'
         or a.days like '%W%' and b.days like '%W%' or a.days like '%R%' and b.days like '%R%'
         or a.days like '%F%' and b.days like '%F%' or a.days like '%S%' and b.days like '%S%'
         or a.days like '%U%' and b.days like '%U%')
      join room r on r.id = a.room_id
