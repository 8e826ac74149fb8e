/* Classifications and reference systems: the files that define them, and those built in. */
#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"

/* The class names that public rule sets use, with their usual priorities. */
static const char *const built_in_classifications[] = {
    "attempted-admin,Attempt to gain administrator rights,1",
    "attempted-dos,Attempt to deny service,2",
    "attempted-recon,Attempt to gather information,2",
    "attempted-user,Attempt to gain user rights,1",
    "bad-unknown,Traffic that may be harmful,2",
    "client-side-exploit,Exploit against a client,1",
    "coin-mining,Cryptocurrency mining,2",
    "command-and-control,Malware talking to its controller,1",
    "credential-theft,Stolen credentials,1",
    "default-login-attempt,Login with default credentials,2",
    "denial-of-service,Denial-of-service attack,2",
    "domain-c2,Domain of a malware controller,1",
    "exploit-kit,Exploit kit,1",
    "external-ip-check,Look-up of a host's own public address,2",
    "file-format,Attack through a file format,1",
    "icmp-event,ICMP event,3",
    "inappropriate-content,Content against policy,1",
    "malware-cnc,Malware talking to its controller,1",
    "misc-activity,Other activity,3",
    "misc-attack,Other attack,2",
    "network-scan,Network scan,3",
    "non-standard-protocol,Unusual protocol or event,2",
    "not-suspicious,Harmless traffic,3",
    "policy-violation,Possible breach of policy,1",
    "protocol-command-decode,Protocol event,3",
    "pup-activity,Unwanted program,2",
    "rpc-portmap-decode,RPC query,2",
    "sdf,Sensitive data,2",
    "shellcode-detect,Shellcode,1",
    "social-engineering,Social engineering,2",
    "string-detect,Suspicious text,3",
    "successful-admin,Administrator rights gained,1",
    "successful-dos,Service denied,2",
    "successful-recon-largescale,Much information disclosed,2",
    "successful-recon-limited,Some information disclosed,2",
    "successful-user,User rights gained,1",
    "suspicious-filename-detect,Suspicious file name,2",
    "suspicious-login,Login with a suspicious name,2",
    "system-call-detect,System call,2",
    "targeted-activity,Targeted attack,1",
    "tcp-connection,TCP connection,4",
    "trojan-activity,Trojan,1",
    "unknown,Unclassified traffic,3",
    "unsuccessful-user,Failure to gain user rights,1",
    "unusual-client-port-connection,Client on an unusual port,2",
    "web-application-activity,Use of a web application that may be vulnerable,2",
    "web-application-attack,Attack on a web application,1",
};

static const char *const built_in_references[] = {
    "url http://",
    "cve https://www.cve.org/CVERecord?id=CVE-",
};

/* Leaves in *line what follows "config WORD:". */
static bool strip_directive(struct nidsd_slice *line, const char *word, struct nidsd_error *err)
{
    struct nidsd_slice head = nidsd_slice_split(line, ':');
    if (nidsd_slice_starts(head, "config") &&
        nidsd_slice_is(nidsd_slice_trim(nidsd_slice_after(head, strlen("config"))), word))
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "the line does not start with 'config %s:'",
                           word);
}

/* A name that is given again keeps its number. */
static uint16_t class_id(struct nidsd_rules *rules, struct nidsd_slice name)
{
    const struct nidsd_classification *known = nidsd_named_find(&rules->classifications, name);
    if (known && known->id)
        return known->id;
    return rules->last_class_id < UINT16_MAX ? ++rules->last_class_id : 0;
}

static bool add_classification(struct nidsd_rules *rules, struct nidsd_slice text, bool built_in,
                               struct nidsd_error *err)
{
    struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&text, ','));
    struct nidsd_slice description = nidsd_slice_trim(nidsd_slice_split(&text, ','));
    uint64_t priority;
    if (!name.length || !nidsd_text_unsigned(nidsd_slice_trim(text), 10, &priority) ||
        priority > 255)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "a classification is a name, a description and a priority");
    if (!nidsd_rules_lower_key(rules, name, &name, err))
        return false;
    struct nidsd_classification class = { nidsd_arena_text(&rules->arena, description), priority,
                                          built_in ? 0 : class_id(rules, name) };
    void *copy = nidsd_arena_copy(&rules->arena, &class, sizeof(class));
    return (class.description && copy && nidsd_named_put(&rules->classifications, name, copy)) ||
           nidsd_error_memory(err);
}

static bool add_reference(struct nidsd_rules *rules, struct nidsd_slice text,
                          struct nidsd_error *err)
{
    struct nidsd_slice name = nidsd_value_word(&text);
    if (text.length == 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "a reference system is a name and a URL");
    if (!nidsd_rules_lower_key(rules, name, &name, err))
        return false;
    char *prefix = nidsd_arena_text(&rules->arena, text);
    return (prefix && nidsd_named_put(&rules->references, name, prefix)) || nidsd_error_memory(err);
}

bool nidsd_classification_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                                struct nidsd_error *err)
{
    return strip_directive(&line, "classification", err) &&
           add_classification(rules, line, false, err);
}

bool nidsd_reference_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                           struct nidsd_error *err)
{
    return strip_directive(&line, "reference", err) && add_reference(rules, line, err);
}

bool nidsd_labels_add_built_in(struct nidsd_rules *rules, struct nidsd_error *err)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(built_in_classifications); i++) {
        if (!add_classification(rules, nidsd_slice_text(built_in_classifications[i]), true, err))
            return false;
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(built_in_references); i++) {
        if (!add_reference(rules, nidsd_slice_text(built_in_references[i]), err))
            return false;
    }
    return true;
}
