#include "output/common/names.h"

#include "base/slice.h"

/* clang-format off */
static const char *const ip_protocols[] = {
    "HOPOPT", "ICMP", "IGMP", "GGP", "IP-in-IP", "ST",
    "TCP", "CBT", "EGP", "IGP", "BBN-RCC-MON", "NVP-II",
    "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP",
    "MUX", "DCN-MEAS", "HMP", "PRM", "XNS-IDP", "TRUNK-1",
    "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP", "ISO-TP4",
    "NETBLT", "MFE-NSP", "MERIT-INP", "DCCP", "3PC", "IDPR",
    "XTP", "DDP", "IDPR-CMTP", "TP++", "IL", "IPv6",
    "SDRP", "IPv6-Route", "IPv6-Frag", "IDRP", "RSVP", "GRE",
    "DSR", "BNA", "ESP", "AH", "I-NLSP", "SwIPe",
    "NARP", "MOBILE", "TLSP", "SKIP", "IPv6-ICMP", "IPv6-NoNxt",
    "IPv6-Opts", "Any", "CFTP", "Any", "SAT-EXPAK", "KRYPTOLAN",
    "RVD", "IPPC", "Any", "SAT-MON", "VISA", "IPCU",
    "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND",
    "WB-MON", "WB-EXPAK", "ISO-IP", "VMTP", "SECURE-VMTP", "VINES",
    "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP", "OSPF",
    "Sprite-RPC", "LARP", "MTP", "AX.25", "OS", "MICP",
    "SCC-SP", "ETHERIP", "ENCAP", "Any", "GMTP", "IFMP",
    "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N",
    "IPComp", "SNP", "Compaq-Peer", "IPX-in-IP", "VRRP", "PGM",
    "Any", "L2TP", "DDX", "IATP", "STP", "SRP",
    "UTI", "SMP", "SM", "PTP", "IS-IS", "FIRE",
    "CRTP", "CRUDP", "SSCOPMCE", "IPLT", "SPS", "PIPE",
    "SCTP", "FC", "RSVP-E2E-IGNORE", "Mobility", "UDPLite", "MPLS-in-IP",
    "manet", "HIP", "Shim6", "WESP", "ROHC", "Ethernet",
};
/* clang-format on */

const char *nidsd_ip_protocol_name(uint8_t number)
{
    return number < NIDSD_COUNT_OF(ip_protocols) ? ip_protocols[number] : NULL;
}

const char *nidsd_link_type_name(unsigned link_type)
{
    static const struct {
        unsigned number;
        const char *name;
    } link_types[] = {
        { 0, "NULL" },   { 1, "EN10MB" },       { 9, "PPP" },         { 12, "RAW" },
        { 101, "RAW" },  { 104, "C_HDLC" },     { 113, "LINUX_SLL" }, { 228, "IPV4" },
        { 229, "IPV6" }, { 276, "LINUX_SLL2" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(link_types); i++) {
        if (link_types[i].number == link_type)
            return link_types[i].name;
    }
    return NULL;
}
