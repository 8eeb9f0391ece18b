<!-- What the real-time job compares on each tick. With no list of fields, that is all that is imported. -->
<differencer>
  <import>sections.yaml</import>
  <log_records>false</log_records>  <!-- true: log each record queried, not only each change -->
  <log_values>false</log_values>    <!-- true: log old and new values, not only keys and field names -->
</differencer>
