# What each file wraps. A program that calls none of a file's functions does not link that file.
wrapped = {
  'captures.c': ['nidsd_input_open'],
  'lists.c': [
    'nidsd_dataset_load',
    'nidsd_intel_load',
    'nidsd_reputation_load_categories',
    'nidsd_reputation_load_scores',
  ],
  'packets.c': ['nidsd_decode_frame', 'nidsd_defrag_add', 'nidsd_defrag_free'],
  'pieces.c': ['nidsd_certificate_read', 'nidsd_matcher_new', 'nidsd_pattern_search', 'nidsd_quic_open'],
  'program.c': [
    'nidsd_encoding_normalise',
    'nidsd_mend',
    'nidsd_request_answer',
    'nidsd_rule_archive_read',
    'nidsd_scrape_parse',
    'nidsd_snort_read_conf',
    'nidsd_snort_read_lua',
    'nidsd_yaml_load_file',
    'nidsd_yaml_load_text',
    'nidsd_zeek_render_tsv',
  ],
  'protocols.c': ['protocol_rig_close', 'protocol_rig_gap', 'protocol_rig_send'],
  'report.c': ['nidsd_run_account_draw_up', 'nidsd_findings_feed'],
  'rules.c': ['nidsd_rules_add', 'nidsd_rules_destroy', 'nidsd_scripts_add'],
  'traffic.c': ['nidsd_worker_free', 'nidsd_worker_inspect'],
}

wrap_args = []
foreach file, functions : wrapped
  foreach function : functions
    wrap_args += '-Wl,--wrap=' + function
  endforeach
endforeach

seeds_dep = declare_dependency(
  link_with: static_library(
    'seeds',
    ['seed.c', wrapped.keys()],
    dependencies: [core_dep, program_deps],
  ),
  link_args: wrap_args,
)
