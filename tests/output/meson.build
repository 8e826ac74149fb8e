unit_tests += {
  'calendar': [files('test_calendar.c'), [program_dep]],
  'community_id': [files('test_community_id.c'), [program_dep]],
  'destinations': [files('test_destinations.c'), [program_dep]],
  'writer': [files('test_writer.c'), [program_dep]],
  'xff': [files('test_xff.c'), [program_dep]],
  'zeek_rows': [files('test_zeek_rows.c'), [program_dep]],
}
fuzzers += {'mend': [files('fuzz_mend.c'), []]}
fuzzers += {'zeek_row': [files('fuzz_zeek_row.c'), []]}
