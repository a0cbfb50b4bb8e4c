<?xml version="1.0" encoding="UTF-8" ?>
<ClinicalNarrativeTemporalAnnotation>
<TEXT><![CDATA[
2012-05-01
2012-05-09
Sent to L&D for Crohn &apos;s .
]]></TEXT>
<TAGS>
<EVENT id="E0" start="31" end="34" text="L&D" modality="FACTUAL" polarity="POS" type="CLINICAL_DEPT" />
<EVENT id="E1" start="39" end="52" text="Crohn &apos;s" modality="FACTUAL" polarity="NEG" type="" />
<TIMEX3 id="T0" start="1" end="11" text="2012-05-01" type="DATE" val="2012-05-01" mod="NA" />
<TLINK id="TL0" fromID="E1" fromText="Crohn &apos;s" toID="T0" toText="2012-05-01" type="BEFORE_OVERLAP" />
<TLINK id="TL1" fromID="E0" fromText="L&D" toID="Discharge" toText="2012-05-09" type="BEFORE" />
<TLINK id="TL2" fromID="E0" fromText="L&D" toID="E1" toText="" type="" />
<TLINK id="TL3" fromID="" fromText="" toID="E1" toText="" type="AFTER" />
<SECTIME id="S0" start="1" end="11" text="2012-05-01" type="ADMISSION" dvalue="2012-05-01" />
<SECTIME id="S1" start="12" end="22" text="2012-05-09" type="DISCHARGE" dvalue="2012-05-09" />
</TAGS>
</ClinicalNarrativeTemporalAnnotation>
