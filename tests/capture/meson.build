unit_tests += {'capture_file': [files('test_capture_file.c', 'sample.c') + capture_sources, capture_deps]}
fuzzers += {'capture_file': [files('fuzz_capture_file.c'), []]}
unit_tests += {
  'host_findings': [files('test_host_findings.c', '../../capture/host/findings.c'), []],
  'spool': [files('test_spool.c', '../../capture/af_packet/spool.c'), []],
  'steering': [files('test_steering.c', '../../capture/af_packet/steering.c'), libpcap],
}
unit_tests += {
  'xdp_flows': [files('test_xdp_flows.c', '../../capture/af_xdp/card.c', '../../capture/host/ethtool.c'), []],
}
