# File drops. Each file is a table of text columns (sections.csv is `sections`), queried in SQLite's SQL.
# Change the names in brackets to the headers of your files.
import:
  source: sis
  target: scheduling
  table: section
  key: [term_id, crn]
  term: term_id
  campus: campus
  label: "{{ subject }} {{ course_number }}-{{ section_number }} {{ title }}"
  query: |
    select [Term] as term,
           [CRN] as crn,                  -- text, so leading zeros stay
           [Campus] as campus,
           [Status] as status,
           [Subject] as subject,
           [Course] as course_number,
           [Section] as section_number,
           [Title] as title,
           [Capacity] as capacity,
           [Cross List] as cross_list
    from sections
  trim: true
  partial: false                          # true if the files hold only what changed: absence then removes nothing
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
        select [Term] as term,
               [CRN] as crn,
               [Meeting] as meeting_code,
               [Days] as days,
               [Start Time] as start_time,   -- 0800, 800, 08:00 and 8:00AM all convert
               [End Time] as end_time,
               [Start Date] as start_date,   -- 2027-01-11 is safe; 01/11/2027 is ambiguous
               [End Date] as end_date,
               [Building] as building,
               [Room] as room_number
        from meetings
      join: [term, crn]
      link: {section_id: id}
      protect: [room_id]                  # a blank or unchanged room in the feed never erases a local assignment
      lookups:
        room_id: {from: [building, room_number], table: room, match: [building, room_number], take: id,
                  unknown: create}
      children:
        instructors:
          table: meeting_instructor
          query: |
            select [Term] as term, [CRN] as crn, [Meeting] as meeting_code,
                   [Instructor ID] as instructor, [Name] as instructor_name, [Primary] as is_primary
            from instructors
          join: [term, crn, meeting_code]
          link: {meeting_id: id}
          key: [instructor_id]
          lookups:
            instructor_id: {from: instructor, table: instructor, match: code, take: id,
                            unknown: create, with: {name: instructor_name}}
