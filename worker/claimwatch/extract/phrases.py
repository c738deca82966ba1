"""The wording of what asserts nothing: courtesies, abstentions, attributions and signposts.

Each pattern is tried on one clause, with straight apostrophes and without its closing punctuation.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_I_AM = r"(?:i'?m|i am|we're|we are)"
_VERY = r"(?:(?:so|very|really|truly|terribly|sincerely|deeply|always|more than|such|totally|completely) )*"
_GIVEN = r"(?:provided|given|available|above|supplied|retrieved|structured|following|three|json|news)"
_SOURCE = (
    rf"(?:(?:the|these|this|those|our|my|all|both|any of the) )?(?:{_GIVEN} ){{0,3}}"
    r"(?:passages?|documents?|documentation|docs|context|texts?|information|info|data|articles?|sources?"
    r"|excerpts?|knowledge base|search results|references?|materials?)"
    r"(?: \d\d?(?:(?:,| and|, and| &) (?:passage )?\d\d?){0,5})?"
    rf"(?: (?:you(?:'ve)? )?{_GIVEN})?(?: (?:that )?i have| to me| here)?"
)
_SOURCES = rf"{_SOURCE}(?: (?:in|from) {_SOURCE})?"
_NOT = r"(?: not|n'?t|not|'t)"
_STATED = r"(?:mentioned|specified|stated|provided|given|listed|covered|described|addressed|included|found)"
_HELP = r"(?:help|assist|assistance|questions?|concerns?|information|info|details|clarification|anything)"
_STAFF = (
    r"(?:us|(?:(?:our|the|your|a|an) )?(?:customer |technical )?"
    r"(?:support|service|care|help ?desk|team|staff|agent|representative|human)(?: team| agent)?)"
)

WILLING = _any_of(r"sure(?: thing)?|certainly|of course|absolutely|no (?:problem|worries)")
# Cut from the start or the end of a sentence; left alone in its middle.
INTERJECTION = _any_of(
    r"oh|ah|ok(?:ay)?|alright|all right|well|hmm+|wow|haha|lol|great|perfect|awesome|got it|understood|i see",
    WILLING.pattern,
    r"(?:not|no need) to worry|don't worry|please",
    r"unfortunately|fortunately|sadly|luckily|however|additionally|also|furthermore|moreover|overall|though",
    r"therefore|in (?:summary|short|conclusion|addition)|to (?:summari[sz]e|sum up)|by the way|actually",
    r"(?:please )?note|answer|summary|tip|that said|to answer your question|i'm afraid|so|but|and|right",
    r"(?:(?:that's|i have) )?(?:good|great|bad) news(?: for you)?",
)
COURTESY = _any_of(
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))(?: [\w.]+){0,2}",
    r"welcome(?: back| aboard)?(?: to(?: \w+){1,3})?|you(?:'re| are) (?:very |most )?welcome"
    r"|my (?:pleasure|condolences)",
    r"(?:many )?(?:thanks|thank you)(?: (?:so|very) much| again| a lot)?(?: for .*| \w+)?|any ?time|cheers",
    rf"(?:{_I_AM} )?{_VERY}sorry(?: again)?(?: (?:for|about|to hear|to learn|if) .*| to say)?",
    rf"(?:{_I_AM} )?{_VERY}sorry (?:that )?(?:you(?:'re| are|'ve| had| have| feel)|to see|i (?:ca|co)).*",
    rf"(?:(?:i|we) (?:do )?{_VERY}apologi[sz]e|(?:(?:my|our) )?(?:sincere )?apologies)(?: (?:for|if) .*)?",
    rf"(?:i|we) (?:can )?{_VERY}(?:understand|appreciate|imagine|hear)"
    r"(?: (?:how|why|you(?:'re| are| feel)) .*| your(?: \w+){1,2}| you \w+ing.*| that| you)?",
    r"i (?:know|understand|reali[sz]e) .*(?:frustrat|disappoint|annoy|stress|upset|inconvenien|worr)\w*",
    rf"(?:that|this)(?:'s| is| sounds| must be) {_VERY}"
    r"(?:great|wonderful|frustrating|annoying|stressful|disappointing|a shame|a pain|no fun)(?: to hear)?",
    r"(?:(?:that's|that is|what) an? )?(?:great|good|excellent|interesting|fair) "
    r"(?:question|point|choice|idea)",
    rf"(?:(?:{_I_AM}|(?:i|we)(?:'d|'ll| would| will) be) )?{_VERY}(?:happy|glad|here|pleased|delighted) "
    r"(?:to (?:help|assist|hear|answer|explain|clarify|check|look)|i could"
    r"|(?:that|it) (?:help|work|sort)|you).*",
    rf"(?:{_I_AM}|(?:i|we)(?:'ll| will) be) {_VERY}(?:right )?(?:here|around|on hand)"
    rf"(?: (?:if|should|when(?:ever)?|for) .*(?:{_HELP}|\bneed|\bready).*)?",
    r"(?:i|we) can (?:certainly |definitely )?(?:help|assist)(?: you)?(?: with (?:that|this|it))?",
    r"(?:i|we) hope .*|hope (?:this|that|you|your|it|the|they|he|she|to|all|every\w+)\b.*"
    r"|(?:good|best of|bad) luck(?: (?:with|on|in|at|for|about) .*| \w+)?"
    r"|congrat\w+(?: on .*)?",
    rf"(?:{_I_AM} )?{_VERY}sorry (?:that )?(?:this|it|they|things)\b.*",
    rf"(?:{_I_AM} )?{_VERY}sorry that(?:'s| happened| is| was| did| does).*",
    r"(?:what an?|how)(?: \w+){1,2}|oh (?:dear|no)|ouch|oops|well done|hang in there|fingers crossed.*",
    r"(?:wonderful|lovely|excellent|fantastic|brilliant)(?: news)?|i wish i could",
    r"i (?:know|understand) (?:the (?:confusion|concern)|(?:that|this)(?:'s| is| would be| must be) .*)",
    r"have an? (?:great|good|nice|wonderful|lovely|safe|fantastic) \w+(?: of your \w+| ahead)?",
    r"(?:and )?enjoy(?: (?:it|(?:your|the)(?: \w+){1,2}))?|take care|(?:good)?bye|safe travels|travel safely",
    r"(?:best|kind|warm) (?:regards|wishes)|regards|sincerely|see you(?: soon| then| there)?|happy \w+ing",
    r"(?:please |just |do )*let (?:me|us) know(?: (?:if|whether|how|what|which|when|should) .*)?",
    r"(?:please )?(?:feel free|(?:don't|do not) hesitate) to (?:ask|reach out|contact|let|get in touch).*",
    r"just (?:ask|shout|say the word)(?: if .*)?|ask away|one moment(?: please)?|bear with me",
    rf"(?:if|should) (?:you (?:have|need|require|want|would like)|you'd like|there's|there is) "
    rf"(?:(?:any|more|further|other|additional) )*{_HELP}(?: else| more| further)?(?: or(?: \w+){{1,4}})?",
    r"if you(?:'d| would)? (?:like|want|prefer|wish)|for (?:more|further) (?:details|information|help)",
    r"(?:let me|i'll|i will|i can) (?:check|look|see|explain|help|find out|take a look|walk you|try to help)"
    r"(?: (?:into|up|at|on|with|through|that|this|it|for|you|now|further))*",
    rf"(?:please |(?:i|we)(?:'d| would)? (?:recommend|suggest) |you (?:may|might|could) (?:want to |try )?)"
    rf"(?:contact|reach|check|ask|speak)(?:ing)?(?: out)?(?: to| with)? {_STAFF}(?: directly)?"
    rf"(?: for (?:\w+ )?{_HELP}| to confirm)?",
    r"(?:please )?(?:tell|give) me (?:more|your|which|what|if)\b.*|(?:please )?(?:clarify|rephrase)\b.*",
    rf"as an ai(?: \w+){{0,2}}|{_I_AM} (?:just )?(?:an?|your) (?:ai|virtual)(?: \w+){{0,2}}",
    r"\(?(?:word count:? \d+|\d+ words)\)?",
    r"bonjour|bonsoir|merci(?: beaucoup| (?:de|pour) .*)?|bien sûr|(?:je suis )?désolée?|bonne journée",
    r"n'hésitez pas à .*|здравствуйте|привет|добрый день|спасибо(?: за .*)?|извините|конечно|к сожалению",
    r"[你您]好|谢谢.{0,8}|感谢.{0,8}|很?抱歉|对不起|当然|不客气",
)
ABSTENTION = _any_of(
    rf"(?:i (?:\w+ly |still |just )?(?:ca|can|could|do|did|have|was|were|am|are){_NOT}"
    r"(?: able to| been able to)?"
    rf"|(?:i'?m |i am |i was )?(?:unable|not able) to) (?:\w+ly |seem to )?"
    r"(?:find|found|know|say|tell|confirm|verify|answer|determine|locate|be sure|be certain|comment"
    r"|help with (?:that|this)|(?:provide|give)(?: you)?(?: with)?(?: \w+){0,3} "
    r"(?:answer|information|details))\b.*",
    rf"we (?:ca|can|could|did){_NOT} find .*",
    r"it(?:'s| is) (?:not |im)possible to (?:\w+ly )?(?:say|determine|answer|provide an? (?:\w+ )?answer).*",
    rf"(?:i|we) (?:\w+ly )?(?:do{_NOT} have|have no|found no|see no|lack)(?: \w+){{0,3}} "
    r"(?:information|info|details?|answer|idea|mention|context|visibility|specifics)\b.*",
    rf"i (?:ca|can|could){_NOT} see .*"
    rf"|i do{_NOT} see (?:(?:anything|that|this)\b.*|.*(?:{_HELP}|mention).*)",
    rf"i do{_NOT} see .* in (?:{_SOURCES}|the policy)",
    rf"i (?:do{_NOT} have|(?:have|found|see) nothing)\b(?!.*\b(?:slots?|appointments?|left|in stock)\b).*",
    rf"{_I_AM} (?:not (?:\w+ly |quite )?(?:sure|certain|aware)|unsure)\b.*|not sure\b.*|no idea",
    rf"{_SOURCES} (?:do|does|did){_NOT} (?:\w+ly |seem to )?"
    r"(?:say|mention|specify|state|provide|contain|cover"
    r"|include|give|list|address|offer|discuss|explain|indicate|describe|show|have|answer|tell)\b.*",
    rf"(?:none of|nothing in) {_SOURCES} .*"
    rf"|{_SOURCES} (?:says? nothing|makes? no mention|(?:is|are) silent).*",
    r"(?:there(?:'s| is| are| was)(?: no|n't any| not enough|n't enough)|no) (?:\w+ )?"
    r"(?:information|info|mention|details)(?: (?:is|was|are))?"
    rf"(?: (?:about|on|of|in|regarding|available|to (?:answer|say|determine)|{_STATED})\b.*)?",
    rf".{{1,80}}(?: is| are|'s| was| were){_NOT} (?:\w+ly )?(?:{_STATED}|available) (?:in|by) "
    rf"(?:{_SOURCES}|what i have)",
    rf".{{1,80}}(?: is| are|'s){_NOT} (?:\w+ly )?(?:mentioned|specified|stated)",
    r"je ne (?:sais|trouve) pas.*|je n'ai (?:pas trouvé|pas d'information|aucune information).*",
    r"(?:я )?не (?:знаю|наш[её]л|нашла|могу найти).*|у меня нет информации.*"
    r"|我(?:不知道|不确定|没有?找到|找不到).*",
)
ATTRIBUTION = _any_of(
    rf"(?:according to|based (?:solely |only )?on|from|in|per|as per|as {_STATED} (?:in|by)) {_SOURCES}",
    r"(?:from|based on|according to) what i (?:can see|found|have|can tell)|according to our records",
)
# After an abstention, where else to ask.
REFERRAL = _any_of(
    r"(?:please|it(?:'s| is| may be| might be) (?:best to|worth)|i(?:'d| would)? (?:suggest|recommend)) "
    r"(?:ask|check|contact|call)\D*"
)
# Opens a clause whose remainder is the fact.
PREAMBLE = _any_of(
    rf"{_SOURCES} (?:also )?(?:state|say|mention|note|indicate|suggest|explain|show|report|confirm)s? that ",
    rf"{_SOURCES} (?:says?|states?) (?=(?:the|you|it|we|they|there)\b)|according to passage \d+ (?!and)",
    r"(?:please )?(?:also )?(?:note|(?:keep|bear) in mind|be aware|remember) that |please note ",
    r"it(?:'s| is) (?:also )?(?:important to note|worth (?:noting|mentioning)) that "
    r"|it should be noted that ",
    rf"{_I_AM} {_VERY}(?:afraid|sorry(?: to say| to tell you)?) (?:that |(?=(?:the|your|we|our|i)\b))",
    r"i'm afraid (?!not\b|so\b|of\b)|(?:unfortunately|sadly) (?!not\b)|the good news is (?:that )?",
    rf"{_I_AM} (?:happy|glad|pleased) to (?:say|confirm|report|tell you|let you know) (?:that )?",
    r"did you know(?: that)? |i can (?:confirm|see|tell you) that ",
)
# Announces what follows: "Here is a summary of the article in 80 words".
SIGNPOST = _any_of(
    r"(?:here(?:'s| is| are)|below (?:is|are)) (?:[\w'-]+ ){0,4}?"
    r"(?:summary|answer|overview|response|breakdown|what i found)\b.*",
    r"here(?:'s| is| are) (?:how(?: it works| to do (?:it|that|this))?|what (?:to do|you (?:need to|can) \w+)"
    r"|(?:the|some|a few|your) (?:\w+ )?(?:steps|details|options|tips|points|instructions))|here you go",
    r"(?:(?:you can|please|just) )?(?:follow|try|do) (?:these|the following|this|the)(?: \w+)? ?steps"
    r"(?: below)?",
    r"(?:the steps are )?as follows",
)
# In a courtesy or a question, these show a fact that must be checked all the same.
HARD_FACT = _any_of(
    r"[$£€¥₹] ?\d|\d ?(?:%|percent|dollars|euros|pounds)|https?://|www\.|\w@\w|\d{3}[ -]\d{3,4}",
    r"(?<!feel )\bfree\b|\b(?:complimentary|included|comes with|caused by|due to)\b",
)
QUESTION_OPENER = _any_of(
    r"(?:(?:and|but|so|or) )?(?:who|what|where|why|how|(?:which|when)(?! (?:is|are|costs?|you|\w+s)\b)"
    r"|(?:do|does|did|is|are|was|were|can|could|would|will|shall|should|may|have|has)(?:n'?t)?"
    r"|want|need|anything|any|right|ok(?:ay)?|correct)\b"
)
