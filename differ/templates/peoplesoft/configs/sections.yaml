# PeopleSoft Campus Solutions. Where the reader has no synonyms, write sysadm.ps_class_tbl and so on.
import:
  source: sis
  target: scheduling
  table: section
  key: [term_id, crn]                     # STRM and CLASS_NBR
  term: term_id
  campus: campus
  query: |
    select c.strm as term,
           c.class_nbr as crn,
           c.campus,
           c.class_stat as status,        -- A active, S stop enrolment, T tentative, X cancelled
           c.subject,
           c.catalog_nbr as course_number,
           c.class_section as section_number,
           c.descr as title,
           c.enrl_cap as capacity,
           x.sctn_combined_id as cross_list
    from ps_class_tbl c
    left join ps_sctn_cmbnd x
      on x.institution = c.institution and x.strm = c.strm and x.session_code = c.session_code
     and x.class_nbr = c.class_nbr
  trim: true                              # PeopleSoft's blank is one space, and it pads CATALOG_NBR on the left
  target_where: origin = 'SIS'
  on_missing: {set: {status: REMOVED}}
  lookups:
    # `create` fills an empty trial target. On a real one, the default `reject` reports unknown codes instead.
    term_id: {from: term, table: term, match: code, take: id, unknown: create}
    subject_id: {from: subject, table: subject, match: code, take: id, unknown: create}
  children:
    meetings:
      table: meeting
      query: |
        select c.strm as term,
               c.class_nbr as crn,
               m.class_mtg_nbr as meeting_code,
               -- On SQL Server, write + for ||.
               case m.mon when 'Y' then 'M' else '' end || case m.tues when 'Y' then 'T' else '' end
                 || case m.wed when 'Y' then 'W' else '' end || case m.thurs when 'Y' then 'R' else '' end
                 || case m.fri when 'Y' then 'F' else '' end || case m.sat when 'Y' then 'S' else '' end
                 || case m.sun when 'Y' then 'U' else '' end as days,
               m.meeting_time_start as start_time,   -- a timestamp on a dummy date, which converts to a time
               m.meeting_time_end as end_time,
               m.start_dt as start_date,
               m.end_dt as end_date,
               m.facility_id as facility
        from ps_class_mtg_pat m
        -- Meeting patterns do not carry CLASS_NBR, so it comes from the class.
        join ps_class_tbl c
          on c.crse_id = m.crse_id and c.crse_offer_nbr = m.crse_offer_nbr and c.strm = m.strm
         and c.session_code = m.session_code and c.class_section = m.class_section
      join: [term, crn]
      link: {section_id: id}
      key: [meeting_code]
      protect: [room_id]                  # a blank or unchanged facility never erases a local assignment
      lookups:
        room_id: {from: facility, table: room, match: facility, take: id, unknown: create}
      children:
        instructors:
          table: meeting_instructor
          query: |
            select c.strm as term,
                   c.class_nbr as crn,
                   i.class_mtg_nbr as meeting_code,
                   i.emplid as instructor,
                   p.name as instructor_name,
                   -- One person may be assigned twice, in two roles. PI is the primary instructor.
                   max(case i.instr_role when 'PI' then 'Y' else 'N' end) as is_primary
            from ps_class_instr i
            join ps_class_tbl c
              on c.crse_id = i.crse_id and c.crse_offer_nbr = i.crse_offer_nbr and c.strm = i.strm
             and c.session_code = i.session_code and c.class_section = i.class_section
            left join ps_personal_data p on p.emplid = i.emplid
            where i.emplid <> ' '         -- an assignment that nobody fills yet
            group by c.strm, c.class_nbr, i.class_mtg_nbr, i.emplid, p.name
          join: [term, crn, meeting_code]
          link: {meeting_id: id}
          key: [instructor_id]
          lookups:
            instructor_id: {from: instructor, table: instructor, match: code, take: id,
                            unknown: create, with: {name: instructor_name}}
