"""The flags and settings that concern the process: its pid file, its user and its umask."""

import stat

from harness import SECRET_RULE, ProgramTest, secret_capture


class Process(ProgramTest):
    def refusal(self, *args, status=1):
        return self.inspect(secret_capture(), SECRET_RULE, *args, status=status).stderr

    def test_what_needs_live_capture_says_so(self):
        for flag in ("-D", "--unix-socket"):
            self.assert_one_line(self.refusal(flag, status=2), flag, "live capture")

    def test_an_unknown_user_or_group_is_refused(self):
        for kind in ("user", "group"):
            self.assert_one_line(self.refusal(f"--{kind}", "no one"), f"no {kind} 'no one'")

    def test_another_file_is_not_taken_for_a_pid_file(self):
        self.write("notes", "keep")
        self.write("number", "1\n")
        (self.folder / "link").symlink_to("number")
        self.assert_one_line(self.refusal("--pidfile", "notes"), "not a pid file")
        self.assert_one_line(self.refusal("--pidfile", "link"), "pid file link")
        kept = [(self.folder / name).read_text() for name in ("notes", "number")]
        self.assertEqual(kept, ["keep", "1\n"])

    def test_a_run_on_a_file_leaves_the_pid_file_and_the_socket_of_the_settings_alone(self):
        settings = "pid-file: run/pid\nunix-command: {enabled: yes, filename: run/socket}\n"
        result = self.inspect(secret_capture(), SECRET_RULE, "--strict", settings=settings)
        self.assertEqual(result.sids, [1])
        self.assertFalse((self.folder / "run").exists())

    def test_the_umask_narrows_the_logs_and_never_opens_them_to_others(self):
        for mask, mode in (("0", 0o640), ("077", 0o600)):
            logs = self.inspect(secret_capture(), SECRET_RULE, "--set", f"umask={mask}").logs
            self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in logs.iterdir()}, {mode})
        self.assert_one_line(self.refusal("--set", "umask=9", status=2), "octal")
