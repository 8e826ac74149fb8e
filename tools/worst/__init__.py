"""tools/worstcase: nidsd on captures that are made to exhaust it. Nothing is ever sent."""
