# Sections, with their meetings and instructors.
# Each column of a query goes to the target column of the same name.
import:
  source: sis
  target: scheduling
  table: section
  key: [term_id, crn]
  term: term_id                           # the columns that a job's terms and campuses filter
  campus: campus
  query: |
    select term, crn, campus, status, subject, course_number, section_number, title, capacity, cross_list
    from class
  trim: true                              # strip padding; blanks become NULL
  target_where: origin = 'SIS'            # sections that schedulers made themselves are left alone
  on_missing: {set: {status: REMOVED}}    # mark a section that leaves the SIS; or keep, or delete
  lookups:                                # the SIS has codes where the target has IDs
    term_id: {from: term, table: term, match: code, take: id, unknown: create}
    subject_id: {from: subject, table: subject, match: code, take: id, unknown: create}
  children:
    meetings:                             # no key: a changed meeting is paired with the most similar one
      table: meeting
      query: |
        select term, crn, meeting_code, days, start_time, end_time, start_date, end_date, building, room_number
        from class_meeting
      join: [term, crn]
      link: {section_id: id}
      protect: [room_id]                  # a room assigned in the target stays until the SIS names another
      lookups:
        room_id: {from: [building, room_number], table: room, match: [building, room_number], take: id,
                  unknown: create}
      children:
        instructors:
          table: meeting_instructor
          query: select term, crn, meeting_code, instructor, instructor_name, is_primary from class_instructor
          join: [term, crn, meeting_code]
          link: {meeting_id: id}
          key: [instructor_id]
          lookups:
            instructor_id: {from: instructor, table: instructor, match: code, take: id,
                            unknown: create, with: {name: instructor_name}}
