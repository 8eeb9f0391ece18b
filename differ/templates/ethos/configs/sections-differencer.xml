<!-- A difference in one of these fields makes the real-time job import the whole section. -->
<differencer>
  <import>sections.yaml</import>
  <compare>
    <field>status</field>
    <field>campus</field>
    <field>subject_id</field>
    <field>course_number</field>
    <field>section_number</field>
    <field>title</field>
    <field>capacity</field>
    <field>meetings</field>  <!-- days, times, dates, room and instructors -->
  </compare>
  <log_records>false</log_records>
  <log_values>false</log_values>
</differencer>
